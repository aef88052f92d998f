package logs

import (
	"bytes"
	"io/fs"
	"regexp"
	"strings"

	"roadforce/sensors/table"
)

// format is one way of saving a log, as a source of rows.
type format interface {
	// scan yields each row, with its time in seconds, in a buffer that it reuses. Once
	// yield has returned false, it returns nil.
	scan(p *pass, yield func(r *row, line int) bool) error
	// settleTime checks the unit of time, once the survey is complete.
	settleTime(s *survey, scale estimate) error
	// column returns the column that has a role, if the format has columns.
	column(role Role) (table.Column, bool)
	// otherClocks returns the flags that would choose another time, if there can be one.
	otherClocks() string
	// whyNo explains a role that has no value.
	whyNo(role Role) string
}

// pass is one reading of the file.
type pass struct {
	progress func(bytes int64)
	identity *identity // nil except in the survey
	cutShort int       // the number of a last line that was left out
}

func (p *pass) surveys() bool { return p.identity != nil }

var (
	// A sentence may follow noise, or a logger's own time stamp.
	looksLikeNMEA    = regexp.MustCompile(`^\$[A-Z]{5},|\$[A-Z]{5},[ -~]*\*[[:xdigit:]]{2}`)
	looksLikeRoute   = regexp.MustCompile(`^\s*(<\?xml.*>)?\s*<gpx\b|"type"\s*:\s*"(FeatureCollection|Feature|LineString)"`)
	looksLikeCandump = regexp.MustCompile(`^\s*(\([^)]*\)\s+)?[\w.-]+\s+([[:xdigit:]]{3}|[[:xdigit:]]{8})(#|\s+\[\d+\])`)
)

// recognise goes by the first line that is a sentence, a frame or a header, so that a table
// with a column of raw sentences is still a table.
func (l *Log) recognise() (format, error) {
	lines, err := l.lines(nil)
	if err != nil {
		return nil, err
	}
	defer lines.Close()
	for _, line := range lines.Head() {
		switch {
		case isRemark(line):
		case looksLikeRoute.Match(line):
			return nil, l.errorf(0, "this is GPX or GeoJSON, which has no throttle or power; it can serve as a route, but not as a log")
		case looksLikeNMEA.Match(line):
			return newNMEA(l)
		case looksLikeCandump.Match(line):
			return newCandump(l)
		case l.looksLikeHeader(line):
			return newDelimited(l)
		}
	}
	return newDelimited(l)
}

func (l *Log) looksLikeHeader(line []byte) bool {
	titles := strings.FieldsFunc(string(line), func(c rune) bool { return strings.ContainsRune(table.Separators+`"`, c) })
	columns := make([]table.Column, min(len(titles), table.MaxColumns))
	for i := range columns {
		columns[i].Title = titles[i]
	}
	return l.options.knownColumns(columns) > 1
}

// isRemark tells whether a line is empty or a comment.
func isRemark(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == '#'
}

// lines starts a pass over the file's text.
func (l *Log) lines(progress func(int64)) (*table.Lines, error) {
	lines, err := table.OpenLines(l.path, MaxBytes, progress)
	if err == nil && !l.unchanged(lines.File) {
		lines.Close()
		return nil, l.changed()
	}
	return lines, err
}

// unchanged tells whether the file is as it was when it was first opened.
func (l *Log) unchanged(now fs.FileInfo) bool {
	if l.file == nil {
		l.file = now
	}
	return now.Size() == l.file.Size() && now.ModTime().Equal(l.file.ModTime())
}

func (l *Log) changed() error {
	return l.errorf(0, "the file changed while it was being read; stop the logger, or read a copy")
}
