package store

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
)

// bbolt checksums only its two meta pages and believes every other page. A damaged
// length makes it allocate gigabytes and a damaged link makes it recurse without end,
// and neither can be recovered from; its own Tx.Check is as trusting. So the pages are
// checked here first. These types mirror version 2 of bbolt's format, in host byte order.
type (
	pageHeader struct {
		ID          uint64
		Kind, Count uint16
		Overflow    uint32 // how many further pages it covers
	}
	metaPage struct {
		_                        [32]byte // the header, magic number, version, page size and flags
		Root, _, Freelist, Pages uint64
	}
	// An element's Offset leads from itself to its key, which its value follows.
	branchElement struct {
		Offset, KeySize uint32
		Child           uint64
	}
	leafElement struct{ IsBucket, Offset, KeySize, ValueSize uint32 }
)

const (
	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
	// entrySize is that of a page's header, of an element, and of a bucket's header.
	entrySize = 16
)

// pageCheck walks a file's pages. It reads the start of each and skips the values.
type pageCheck struct {
	file     io.ReaderAt
	pageSize int64
	claimed  []bool
}

// checkPages makes sure that, as of a transaction, every page in use lies within the
// file, holds its own elements, and is reached only once.
func checkPages(file *os.File, pageSize, transaction int) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	c := pageCheck{file: file, pageSize: int64(pageSize)}
	if err := c.all(int64(transaction&1), info.Size()); err != nil {
		return fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return nil
}

func (c *pageCheck) all(metaID, fileSize int64) error {
	var meta metaPage
	if err := decodeAt(io.NewSectionReader(c.file, metaID*c.pageSize, c.pageSize), 0, &meta); err != nil {
		return err
	}
	if meta.Pages > uint64(fileSize/c.pageSize) {
		return fmt.Errorf("the file is cut short at %d bytes", fileSize)
	}
	c.claimed = make([]bool, meta.Pages)
	if err := c.tree(meta.Root); err != nil {
		return err
	}
	if meta.Freelist == math.MaxUint64 { // none is kept
		return nil
	}
	return c.freelist(meta.Freelist)
}

func (c *pageCheck) claim(id uint64) error {
	if id < 2 || id >= uint64(len(c.claimed)) || c.claimed[id] {
		return fmt.Errorf("page %d is out of range or used twice", id)
	}
	c.claimed[id] = true
	return nil
}

// page claims a page with its overflow, and returns their bytes.
func (c *pageCheck) page(id uint64) (h pageHeader, _ *io.SectionReader, _ error) {
	if err := c.claim(id); err != nil {
		return h, nil, err
	}
	start := int64(id) * c.pageSize
	if err := decodeAt(io.NewSectionReader(c.file, start, entrySize), 0, &h); err != nil {
		return h, nil, err
	}
	if h.ID != id {
		return h, nil, fmt.Errorf("page %d has been overwritten", id)
	}
	for i := range uint64(h.Overflow) {
		if err := c.claim(id + 1 + i); err != nil {
			return h, nil, err
		}
	}
	return h, io.NewSectionReader(c.file, start, (1+int64(h.Overflow))*c.pageSize), nil
}

func (c *pageCheck) tree(id uint64) error {
	h, page, err := c.page(id)
	if err != nil {
		return err
	}
	if h.Kind != branchPage || h.Count == 0 {
		return c.leaf(h, page)
	}
	elements := make([]branchElement, h.Count)
	if err := decodeAt(page, entrySize, elements); err != nil {
		return err
	}
	for i, e := range elements {
		if e.KeySize == 0 || int64(i+1)*entrySize+int64(e.Offset)+int64(e.KeySize) > page.Size() {
			return fmt.Errorf("a key does not fit page %d", id)
		}
		if err := c.tree(e.Child); err != nil {
			return err
		}
	}
	return nil
}

func (c *pageCheck) leaf(h pageHeader, page *io.SectionReader) error {
	if h.Kind != leafPage {
		return fmt.Errorf("page %d is of the wrong kind", h.ID)
	}
	elements := make([]leafElement, h.Count)
	if err := decodeAt(page, entrySize, elements); err != nil {
		return err
	}
	for i, e := range elements {
		start, size := int64(i+1)*entrySize+int64(e.Offset)+int64(e.KeySize), int64(e.ValueSize)
		if e.KeySize == 0 || start+size > page.Size() {
			return fmt.Errorf("a record does not fit page %d", h.ID)
		}
		if e.IsBucket&1 != 0 {
			if err := c.bucket(io.NewSectionReader(page, start, size)); err != nil {
				return err
			}
		}
	}
	return nil
}

// bucket checks a value that names the root of a tree or, if that is 0, holds a small leaf.
func (c *pageCheck) bucket(value *io.SectionReader) error {
	var bucket struct{ Root, _ uint64 }
	if err := decodeAt(value, 0, &bucket); err != nil {
		return err
	}
	if bucket.Root != 0 {
		return c.tree(bucket.Root)
	}
	var h pageHeader
	if err := decodeAt(value, entrySize, &h); err != nil {
		return err
	}
	return c.leaf(h, io.NewSectionReader(value, entrySize, value.Size()-entrySize))
}

func (c *pageCheck) freelist(id uint64) error {
	h, page, err := c.page(id)
	if err != nil {
		return err
	}
	count, start := uint64(h.Count), int64(entrySize)
	if count == math.MaxUint16 { // the true count comes first
		err = decodeAt(page, start, &count)
		start += 8
	}
	if err != nil || h.Kind != freelistPage || count > uint64(len(c.claimed)) {
		return fmt.Errorf("page %d is not a list of free pages", id)
	}
	free := make([]uint64, count)
	if err := decodeAt(page, start, free); err != nil {
		return err
	}
	for _, id := range free {
		if err := c.claim(id); err != nil {
			return err
		}
	}
	return nil
}

func decodeAt(r *io.SectionReader, offset int64, into any) error {
	if err := binary.Read(io.NewSectionReader(r, offset, r.Size()), binary.NativeEndian, into); err != nil {
		return fmt.Errorf("read page: %w", err)
	}
	return nil
}
