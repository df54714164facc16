// Package jsonl keeps append-only files of one JSON record a line, which a
// crash or a full disk can cut short but not corrupt.
package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
)

// Writer appends records. It is safe for concurrent use.
type Writer struct {
	mu   sync.Mutex
	file *os.File
	// size is where the last whole record ends, or -1 in a file that others also append to.
	size int64
	// torn is set while a sole writer's file may end in part of a record.
	torn bool
}

// Resume returns the sole writer of a file whose whole records end at size.
// Whatever follows them is cut off at the first append. The file is created if need be.
func Resume(path string, size int64) (*Writer, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return &Writer{file: file, size: size, torn: true}, nil
}

// Share returns a writer of a file that other processes append to as well.
func Share(path string) (*Writer, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	return &Writer{file: file, size: -1}, nil
}

// midLine looks at the file itself, since another process may have left half a record at any time.
func (w *Writer) midLine() bool {
	info, err := w.file.Stat()
	if err != nil || info.Size() == 0 {
		return err != nil
	}
	last := []byte{0}
	_, err = w.file.ReadAt(last, info.Size()-1)
	return err != nil || last[0] != '\n'
}

// Append writes a record in one piece. It then survives the end of this process; see also [Writer.Sync].
func (w *Writer) Append(record any) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(record); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.write(line.Bytes())
	w.torn = err != nil
	return err
}

func (w *Writer) write(line []byte) error {
	if w.size < 0 {
		if w.midLine() {
			line = append([]byte{'\n'}, line...)
		}
		_, err := w.file.Write(line)
		return err
	}
	if w.torn {
		if err := w.file.Truncate(w.size); err != nil {
			return err
		}
		if w.midLine() {
			line = append([]byte{'\n'}, line...)
		}
	}
	if _, err := w.file.WriteAt(line, w.size); err != nil {
		return err
	}
	w.size += int64(len(line))
	return nil
}

// Size is where a sole writer's last whole record ends.
func (w *Writer) Size() int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.size
}

// Sync makes what was appended survive a loss of power.
func (w *Writer) Sync() error { return w.file.Sync() }

// Close closes the file.
func (w *Writer) Close() error { return w.file.Close() }

// CorruptError is a damaged record with whole ones after it, which no crash leaves.
type CorruptError struct {
	Path string
	Line int
	Err  error
}

func (e *CorruptError) Error() string { return fmt.Sprintf("%s:%d: %v", e.Path, e.Line, e.Err) }
func (e *CorruptError) Unwrap() error { return e.Err }

// Read passes each record to each, and returns the size to [Resume] at. A torn
// tail (an unfinished record, or NUL padding) is left out, but the last line needs no end. An error from each, or
// damage before the tail, is a [*CorruptError].
func Read[T any](path string, each func(T) error) (int64, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	return Parse(path, data, each)
}

// Parse is [Read] for a file's content.
func Parse[T any](path string, data []byte, each func(T) error) (int64, error) {
	size, number := 0, 0
	for line := range bytes.Lines(data) {
		number++
		if line[len(line)-1] != '\n' && !json.Valid(line) {
			break
		}
		if len(bytes.TrimSpace(line)) > 0 {
			var record T
			err := json.Unmarshal(line, &record)
			if _, garbled := errors.AsType[*json.SyntaxError](err); garbled && isPadding(data[size+len(line):]) && bytes.IndexByte(line, 0) >= 0 {
				break // the last record's end reached the disk, and an earlier block of it did not
			}
			if err == nil {
				err = each(record)
			}
			if err != nil {
				return int64(size), &CorruptError{Path: path, Line: number, Err: err}
			}
		}
		size += len(line)
	}
	return int64(size), nil
}

func isPadding(data []byte) bool { return len(bytes.Trim(data, "\x00\n")) == 0 }
