package secret

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Mask stands in a message for a secret.
const Mask = "***"

const (
	// A secret shorter than shortestDistinct, such as "1", could be any part of a message.
	shortestDistinct = 4
	// One shorter than shortestUnique, such as "test", could be part of a word: videotestsrc.
	shortestUnique = 8
)

// messageWords are words that messages use for themselves. If a stream key is "stream", then "Internal data *** error"
// would only give it away.
var messageWords = []string{"stream", "live", "video", "camera", "password"}

var structureSpecials = regexp.MustCompile(`[^\w+/:.-]`)

// A Set holds the secrets of a pipeline, and hides them in messages. The zero value is empty.
// It is safe for concurrent use.
type Set struct {
	mu        sync.RWMutex
	spellings []string        // each way in which a message may write each secret
	hosts     []string        // of the URLs, in lower case and without ports
	names     map[string]bool // of the elements
}

// AddName takes in an element's name. Results show it, so it is public, and is not masked even if a secret is the same
// word or a part of it. "cannot link *** to decodebin0" would only give that secret away.
func (s *Set) AddName(name string) {
	if In("name", name) != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.names == nil {
		s.names = map[string]bool{}
	}
	s.names[name] = true
}

// Add takes in the secrets of one property.
func (s *Set) Add(name, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range expand(name, value) {
		for _, secret := range inPlain(p.Name, p.Value) {
			s.spellings = appendNew(s.spellings, spellingsOf(secret)...)
		}
		for _, u := range urlsIn(p.Value) {
			s.hosts = appendNew(s.hosts, u.hostname())
		}
	}
}

// AddAll takes in the secrets of another set.
func (s *Set) AddAll(other *Set) {
	other.mu.RLock()
	spellings, hosts := slices.Clone(other.spellings), slices.Clone(other.hosts)
	names := slices.Collect(maps.Keys(other.names))
	other.mu.RUnlock()
	for _, name := range names {
		s.AddName(name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spellings = appendNew(s.spellings, spellings...)
	s.hosts = appendNew(s.hosts, hosts...)
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// spellingsOf returns a secret as it is written, and with the escapes of URLs and quoted strings added or removed.
func spellingsOf(secret string) []string {
	meanings := []string{secret}
	if unescaped, err := url.PathUnescape(secret); err == nil {
		meanings = append(meanings, unescaped)
	}
	// A library may divide a URL elsewhere than its user meant, and then quote one part of the secret.
	for part := range strings.FieldsFuncSeq(secret, func(r rune) bool { return strings.ContainsRune("/?#@&", r) }) {
		if len(part) >= shortestDistinct {
			meanings = appendNew(meanings, part)
		}
	}
	var all []string
	for _, text := range meanings {
		quoted := strconv.Quote(text)
		all = append(all, text, quoted[1:len(quoted)-1], url.QueryEscape(text), url.PathEscape(text))
		// GStreamer escapes all but a few characters when it prints a structure, such as a server's answer.
		all = append(all, structureSpecials.ReplaceAllString(text, `\$0`))
	}
	return all
}

// Hide returns a message with a mask in place of each secret. It also cuts each URL of a host that a property named
// down to that host, since many servers take a key in the path, where nothing marks it as one.
func (s *Set) Hide(message string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	// A login ends at an "@", and may hold spaces. So secrets go first, or a URL might seem to end inside one.
	return shortenURLs(s.mask(message), func(u looseURL) bool { return slices.Contains(s.hosts, u.hostname()) })
}

// mask replaces each run of bytes that belong to secrets, which may overlap.
func (s *Set) mask(message string) string {
	if len(s.spellings) == 0 {
		return message
	}
	var shown strings.Builder
	hiddenUntil := -1
	for at := range len(message) {
		end := at
		for _, spelling := range s.spellings {
			end = max(end, at+matchAt(message, at, spelling))
		}
		switch {
		case end > at && !s.isInName(message, at, end):
			if at > hiddenUntil {
				shown.WriteString(Mask)
			}
			hiddenUntil = max(hiddenUntil, end)
		case at >= hiddenUntil:
			shown.WriteByte(message[at])
		}
	}
	return shown.String()
}

// isInName reports whether a part of a message lies within an element's name. A word that is quoted as a value, or is
// part of a URL, is not taken for a name.
func (s *Set) isInName(message string, from, to int) bool {
	for name := range s.names {
		for start := max(to-len(name), 0); start <= from; start++ {
			after, found := strings.CutPrefix(message[start:], name)
			if !found {
				continue
			}
			before := message[:start]
			isValue := start > 0 && strings.IndexByte(`="'/:`, message[start-1]) >= 0
			if isWholeWord(before, after) && !isValue {
				return true
			}
		}
	}
	return false
}

// matchAt returns how many bytes of a secret a message has at an index, or 0 if they are something else.
func matchAt(message string, at int, secret string) int {
	length := sharedStart(message[at:], secret)
	if length == 0 {
		return 0
	}
	before, after := message[:at], message[at+length:]
	wholeWord := isWholeWord(before, after)
	isValue := at > 0 && strings.IndexByte(`="'`, message[at-1]) >= 0
	var matches bool
	switch {
	case length < len(secret): // errors quote only the start of a long value
		matches = length >= shortestDistinct && (strings.HasPrefix(after, `"`) || strings.HasPrefix(after, "..."))
	case length < shortestDistinct, slices.Contains(messageWords, secret):
		matches = wholeWord && isValue
	default:
		matches = wholeWord || length >= shortestUnique
	}
	if !matches {
		return 0
	}
	return length
}

func isWholeWord(before, after string) bool {
	return !isWordPart(utf8.DecodeLastRuneInString(before)) && !isWordPart(utf8.DecodeRuneInString(after))
}

func isWordPart(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func sharedStart(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}
