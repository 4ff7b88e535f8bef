package redact

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// tableHeader starts the file that tells who is behind each pseudonym. Each further line is a pseudonym, a tab and a quoted name.
const tableHeader = "# apiserverlog: the names behind the pseudonyms. Do not share this file.\n"

var tableRow = regexp.MustCompile(`^([a-z]+)-([1-9]\d{0,8})\t(".*")\r?\n$`)

// LoadTable goes on from the pseudonyms of earlier runs. It makes the file if there is none,
// and refuses any other than a table, so that SaveTable can neither fail late nor overwrite a log.
func (r *Redactor) LoadTable(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("want a plain file")
	}
	if info.Size() == 0 {
		_, err = file.WriteString(tableHeader)
		return err
	}
	start := make([]byte, len(tableHeader))
	if _, err := file.ReadAt(start, 0); err != nil || string(start) != tableHeader {
		return errors.New("the file exists and is not a table of pseudonyms; choose another name")
	}
	table, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return r.loadRows(string(table[len(start):]))
}

func (r *Redactor) loadRows(rows string) error {
	r.lock.Lock()
	defer r.lock.Unlock()
	line := 1
	for row := range strings.Lines(rows) {
		line++
		cells := tableRow.FindStringSubmatch(row)
		if cells == nil {
			return fmt.Errorf("line %d is not a whole line with a pseudonym and a name", line)
		}
		name, err := strconv.Unquote(cells[3])
		if err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		number, _ := strconv.Atoi(cells[2]) // The pattern lets only a small number through.
		r.pseudonyms.add(name, kind(cells[1]), number)
	}
	r.pseudonyms.saved = len(r.pseudonyms.inOrder)
	return nil
}

// SaveTable adds the new pseudonyms to the file that LoadTable has read. It only appends, so that no earlier name can be lost.
func (r *Redactor) SaveTable(path string) error {
	r.lock.Lock()
	defer r.lock.Unlock()
	var rows bytes.Buffer
	for _, name := range r.pseudonyms.inOrder[r.pseudonyms.saved:] {
		fmt.Fprintf(&rows, "%s\t%q\n", r.pseudonyms.byName[name], name)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = rows.WriteTo(file)
	if err == nil {
		r.pseudonyms.saved = len(r.pseudonyms.inOrder)
	}
	return errors.Join(err, file.Close())
}
