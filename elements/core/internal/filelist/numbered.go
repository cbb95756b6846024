package filelist

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var numberVerb = regexp.MustCompile(`%\d{0,2}d`)

// A series is a pattern such as frames/img%04d.png, divided at its verb.
type series struct {
	prefix, verb, suffix string
}

// parseSeries divides a pattern at its last verb. Any other is part of a name.
func parseSeries(folder, pattern string) series {
	verbs := numberVerb.FindAllStringIndex(pattern, -1)
	last := verbs[len(verbs)-1]
	return series{
		prefix: folder + strings.ReplaceAll(pattern[:last[0]], "%%", "%"),
		verb:   pattern[last[0]:last[1]],
		suffix: strings.ReplaceAll(pattern[last[1]:], "%%", "%"),
	}
}

func (p series) name(number int) string { return p.prefix + fmt.Sprintf(p.verb, number) + p.suffix }

// numbered adds the files of a series that are in a range, and warns of those that are missing.
// Number 0 is never missed, since many series count from 1.
func (s *search) numbered(folder, pattern string, numbers Range) {
	p := parseSeries(folder, pattern)
	files := s.filesOf(p)
	next := max(numbers.Start, 1)
	for _, number := range slices.Sorted(maps.Keys(files)) {
		if number < numbers.Start || numbers.Stop >= 0 && number > numbers.Stop {
			continue
		}
		if number > next && numbers.Stop < 0 {
			const advice = "set start-index or stop-index to read it"
			s.warnf("%s is missing, so the series ends before %s; %s", p.name(next), files[number], advice)
			return
		}
		s.Names = append(s.Names, files[number])
		next = number + 1
	}
	if len(s.Names) > 0 && numbers.Stop >= 0 {
		s.warnOfGaps(p, files, numbers)
	}
}

func (s *search) warnOfGaps(p series, files map[int]string, numbers Range) {
	first := numbers.Start
	if first == 0 && files[0] == "" {
		first = 1
	}
	missing := numbers.Stop - first - len(s.Names) + 1
	if missing == 0 {
		return
	}
	for files[first] != "" {
		first++
	}
	s.warnf("files are missing before stop-index: %d in all, from %s on", missing, p.name(first))
}

// filesOf returns the files of a series, by number. It lists their folder, since a range may be far too wide to try.
func (s *search) filesOf(p series) map[int]string {
	folder, start := path.Split(p.prefix)
	end, _, _ := strings.Cut(p.suffix, "/") // the number may be in the name of a folder
	below := p.suffix[len(end):]
	form := regexp.MustCompile(`^` + quote(start) + ` *(\d+)(?i)` + quote(end) + `$`)
	files := map[int]string{}
	for _, entry := range s.entries(folder) {
		parts := form.FindStringSubmatch(entry.Name())
		if parts == nil {
			continue
		}
		number, err := strconv.Atoi(parts[1])
		if err != nil {
			continue
		}
		found := folder + entry.Name() + below
		if exists(p.name(number)) {
			files[number] = p.name(number)
		} else if strings.EqualFold(found, p.name(number)) && exists(found) { // 1.JPG for %d.jpg
			files[number] = found
		}
	}
	return files
}

// quote makes a regular expression that matches a name. In one of those, U+FFFD matches any byte that is not UTF-8.
func quote(name string) string { return regexp.QuoteMeta(string([]rune(name))) }
