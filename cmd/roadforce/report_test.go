package main

import (
	"context"
	"encoding/json"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"roadforce/rig/sim"
)

// visitor uses a page as a person would, and leaves what it saw in the title.
const visitor = `<script>
const seen = {Pictures: [], Tips: [], Tables: {}};
const colours = canvas => new Set(new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer)).size;
for (const input of document.getElementsByName("layer")) {
  input.click();
  seen.Pictures.push({Colours: colours($("roads")), Image: $("roads").toDataURL().length, Legend: $("legend").textContent});
}
for (const canvas of document.querySelectorAll("canvas")) {
  const box = canvas.getBoundingClientRect(), tips = new Set();
  for (let y = 0; y < box.height; y += canvas.id === "roads" ? 12 : 200) for (let x = 0; x < box.width; x += 12) {
    canvas.dispatchEvent(new PointerEvent("pointermove", {clientX: box.left + x, clientY: box.top + y}));
    if (!$("tip").hidden) tips.add($("tip").textContent);
  }
  seen.Tips.push([...tips].join("\n"));
}
for (const table of document.querySelectorAll("table")) seen.Tables[table.id] = [...table.rows].slice(1).map(row => [...row.cells].map(cell => cell.textContent.trim()));
Object.assign(seen, {Errors: errors, Fetched: performance.getEntriesByType("resource").length, Text: document.body.innerText,
  Overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth});
document.title = JSON.stringify(seen);
</script>`

type visit struct {
	Pictures []struct {
		Colours, Image int
		Legend         string
	}
	Tips, Errors      []string
	Tables            map[string][][]string
	Fetched, Overflow int
	Text              string
}

// browse opens a page in Chromium. It fails the test on any error of the script, request, or sideways overflow.
func (s shell) browse(page string, width int) (v visit) {
	s.Helper()
	browser, err := exec.LookPath("chromium")
	if err != nil {
		s.Skip("this needs Chromium")
	}
	const listener = `<script>const errors = []; for (const kind of ["error", "securitypolicyviolation"]) addEventListener(kind, e => errors.push(e.message || kind), true);</script>`
	s.write("visit.html", strings.Replace(page, "<title>", listener+"<title>", 1)+visitor)
	profile, err := os.MkdirTemp("", "rf") // the browser's helpers may still be writing as the test ends
	if err != nil {
		s.Fatal(err)
	}
	defer os.RemoveAll(profile)
	flags := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=" + profile, "--window-size=" + strconv.Itoa(width) + ",900", "--dump-dom",
	}
	if os.Geteuid() == 0 { // it does not start as root otherwise
		flags = append(flags, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(s.Context(), 2*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, browser, append(flags, "file://"+filepath.Join(s.dir, "visit.html"))...).Output()
	title := regexp.MustCompile(`<title>(.*)</title>`).FindSubmatch(dom)
	if err != nil || title == nil || json.Unmarshal([]byte(html.UnescapeString(string(title[1]))), &v) != nil {
		s.Fatalf("%v: %.300s", err, title)
	}
	if len(v.Errors) > 0 || v.Fetched > 0 || v.Overflow > 0 {
		s.Errorf("errors %q, %d requests, and %d px of overflow", v.Errors, v.Fetched, v.Overflow)
	}
	return v
}

func TestTheReportInABrowser(t *testing.T) {
	t.Parallel()
	scene := sim.Campus(site, 700, 3)
	scene.Course.Spills = []sim.Spill{{From: 685, To: 800, Grip: 0.08}}
	first := newCar(t, "van", sim.Van(), scene, "")
	cars := []*car{first, newCar(t, "robot", sim.Robot(), scene, ""), newCar(t, "shuttle", sim.Shuttle(), scene, "")}
	var missed []float64
	for i, v := range cars { // they take turns on one map
		if i > 0 {
			v.write(sim.ConfigFile, strings.Replace(v.read(sim.ConfigFile), `"state"`, strconv.Quote(filepath.Join(first.dir, sim.MapDir)), 1))
		}
		v.trips = uint64(i)
		missed = append(missed, v.start().errand())
		v.end(syscall.SIGTERM)
	}
	s, name := first.shell, `<img src=x onerror="errors.push(1)">.csv`
	s.write(name, s.read(sim.RouteFile))
	page := s.run("report", "--config", sim.ConfigFile, "--route", name)
	if regexp.MustCompile(`https?:|@import|url\(`).MatchString(page) {
		t.Error("the page names something on a network")
	}

	v := s.browse(page, 1200)
	if p := v.Pictures; len(p) != 3 || min(p[0].Colours, p[1].Colours, p[2].Colours) < 100 || p[0].Image == p[1].Image || p[1].Image == p[2].Image || p[0].Legend == p[2].Legend {
		t.Errorf("the layers are %+v", p)
	}
	wantLines(t, v.Tips[0], `^Road force −0\.\d\d ± 0\.\d\d m/s²`, "^3 passes", "^A vehicle slid here")
	wantLines(t, v.Tips[1], `^At 3\d\d(\.\d)? m\nRoad force`)
	wantLines(t, v.Text, "^The map helps", "^Along "+regexp.QuoteMeta(name))
	wantLines(t, v.Text, `^(68|69|70|71)\d m$`) // all of the dry road, and as much of the oil as was crossed without a slide
	if len(v.Tables["vehicles"]) != 3 || len(v.Tables["evaluation"]) != 4 || len(v.Tables["tracking"]) != 3 {
		t.Fatalf("the tables are %q", v.Tables)
	}
	for i, row := range v.Tables["tracking"] {
		t.Logf("%q, and in truth %.3f m/s before the oil", row, missed[i])
		if row[0] != cars[i].machine.Spec.ID || row[4] != strconv.Itoa(i) {
			t.Errorf("pass %d is %q", i, row)
		}
	}
	s.browse(page, 500)

	s.refused("is no .html file", "report", "--config", sim.ConfigFile, "--out", sim.RouteFile)
	empty := newCar(t, "new", sim.Cart(), scene, "")
	empty.run("report", "--config", sim.ConfigFile, "--out", "empty.html")
	wantLines(t, s.browse(empty.read("empty.html"), 1200).Text, "The map is empty", "Nothing can be said", "No vehicle has mapped any")
}

func TestTheReportsTrackingErrorIsTheTrueOne(t *testing.T) {
	t.Parallel()
	v := newCar(t, "van", sim.Van(), sim.Campus(site, 900, 5), "").start()
	truth := []float64{v.errand(), v.errand()}
	v.end(syscall.SIGTERM)
	table := regexp.MustCompile(`(?s)id="tracking".*?</table>`).FindString(v.run("report", "--config", sim.ConfigFile))
	rows := regexp.MustCompile(`</span>([\d.]+)`).FindAllStringSubmatch(table, -1)
	for i, want := range truth {
		if len(rows) != 2 {
			t.Fatal(table)
		}
		if got, _ := strconv.ParseFloat(rows[i][1], 64); got < 0.7*want || got > 1.3*want+0.015 {
			t.Errorf("pass %d has %g m/s, and in truth %.3f", i, got, want)
		}
	}
}
