package rtp_test

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/rtp"
)

// A dialect makes up the units and payloads of H.264 or H.265.
type dialect struct {
	caps, sprops string
	sets         [][]byte
	key, inter   []byte // the headers of slices
	aggregate    func(units ...[]byte) []byte
	fragments    func(unit []byte, size int) [][]byte
}

func fromHex(text string) []byte {
	data, err := hex.DecodeString(text)
	if err != nil {
		panic(err)
	}
	return data
}

// h265Sets are x265's for 64x48.
var h265Sets = [][]byte{
	fromHex("40010c01ffff01600000030090000003000003001e959809"),
	fromHex("42010101600000030090000003000003001ea02083165959ae4caf016808000003000800000300c840"),
	fromHex("4401c173d089"),
}

var dialects = map[string]dialect{
	"H264": {
		rtpCaps,
		`,sprop-parameter-sets="` + sprop + `"`,
		[][]byte{sps, pps},
		[]byte{0x65},
		[]byte{0x41},
		aggregate,
		fragments,
	},
	"H265": {
		"application/x-rtp,payload=96,encoding-name=H265",
		`,sprop-vps="` + base64.StdEncoding.EncodeToString(
			h265Sets[0],
		) + `",sprop-sps="` + base64.StdEncoding.EncodeToString(
			h265Sets[1],
		) +
			`",sprop-pps="` + base64.StdEncoding.EncodeToString(
			h265Sets[2],
		) + `"`,
		h265Sets,
		[]byte{19 << 1, 1},
		[]byte{1 << 1, 1},
		func(units ...[]byte) []byte { return append([]byte{48 << 1, 1}, aggregate(units...)[1:]...) },
		func(unit []byte, size int) (payloads [][]byte) {
			for _, p := range fragments(unit[1:], size) {
				payloads = append(payloads, append([]byte{49 << 1, 1, p[1]&0xc0 | unit[0]>>1}, p[2:]...))
			}
			return payloads
		},
	},
}

// picture returns the two slices of the nth picture. One in three is a key frame.
func (d dialect) picture(n int) [][]byte {
	header := d.inter
	if n%3 == 0 {
		header = d.key
	}
	first := idr(byte(n), 9)
	return [][]byte{slices.Concat(header, first[1:]), slices.Concat(header, further(first)[1:])}
}

// units returns what a depayloader should give for the nth picture.
func (d dialect) units(n int) [][]byte {
	if n%3 == 0 {
		return slices.Concat(d.sets, d.picture(n))
	}
	return d.picture(n)
}

// payloads sends the nth picture by the book, in three packets.
func (d dialect) payloads(n int) [][]byte {
	units := d.units(n)
	last := len(units) - 1
	return append([][]byte{d.aggregate(units[:last]...)}, d.fragments(units[last], 5)...)
}

func filmOf(c *camera, payloads func(n int) [][]byte, pictures ...int) (packets [][]byte) {
	for _, n := range pictures {
		packets = append(packets, c.frame(payloads(n)...)...)
	}
	return packets
}

// paced gives each packet time to pass before the next comes.
func paced(packets [][]byte) (steps []any) {
	for _, p := range packets {
		steps = append(steps, p, 10*time.Millisecond)
	}
	return steps
}

// marked keeps the marker on only the given packet of each three.
func marked(packets [][]byte, which ...int) [][]byte {
	for i, p := range packets {
		if p[1] &^= 0x80; slices.Contains(which, i%3) {
			p[1] |= 0x80
		}
	}
	return packets
}

func TestFaultsThatCostNothing(t *testing.T) {
	for codec, d := range dialects {
		sent := func(payloads func(int) [][]byte) [][]byte {
			return filmOf(newCamera(1, 0, 0), payloads, 0, 1, 2, 3, 4, 5)
		}
		book := sent(d.payloads)
		wrapping := filmOf(newCamera(1, 65530, 1<<32-2*frameTicks), d.payloads, 0, 1, 2, 3, 4, 5)
		setsOnce := func(n int) [][]byte { return slices.Concat(d.sets[min(n*9, len(d.sets)):], d.picture(n)) }
		wholeFragments := func(n int) [][]byte { return append(d.fragments(d.picture(n)[0], 99), d.picture(n)[1]) }
		emptyUnits := func(n int) [][]byte { return [][]byte{d.aggregate(append([][]byte{nil}, d.units(n)...)...)} }
		codesInside := func(n int) [][]byte { return d.fragments(annexB(d.units(n)...)[4:], 7) }
		codeBefore := func(n int) [][]byte { return [][]byte{annexB(d.units(n)...)} }
		for name, source := range map[string]*script{
			"wraps":                        play(d.caps, wrapping),
			"reordering":                   play(d.caps, book[1:3], book[0], book[7:11], book[3:7], book[11:]),
			"duplicates":                   play(d.caps, book[:8], book[2:], book[16]),
			"sets only in the caps":        play(d.caps+d.sprops, sent(d.picture)),
			"sets only at the start":       play(d.caps, sent(setsOnce)),
			"no markers":                   play(d.caps, paced(marked(sent(d.payloads)))...),
			"markers on the first packets": play(d.caps, paced(marked(sent(d.payloads), 0))...),
			"markers on all packets":       play(d.caps, paced(marked(sent(d.payloads), 0, 1, 2))...),
			"fragments that are whole":     play(d.caps+d.sprops, sent(wholeFragments)),
			"empty units in an aggregate":  play(d.caps, sent(emptyUnits)),
			"start codes inside a unit":    play(d.caps, sent(codesInside)),
			"a start code before a unit":   play(d.caps, sent(codeBefore)),
		} {
			t.Run(codec+"/"+name, func(t *testing.T) {
				r := run(t, source, &rtp.Depay{})
				for n, frame := range r.data() {
					// An empty unit may stay: it is only padding.
					equal(
						t,
						"frame",
						strings.ReplaceAll(string(frame), string(annexB(nil, nil)), string(annexB(nil))),
						string(annexB(d.units(n)...)),
					)
				}
				equal(t, "flags", r.flags(), "0K 1 2 3K 4 5")
				sameTimes(t, "PTS", each(r, ptsOf), periods(0, 1, 2, 3, 4, 5))
				equal(t, "log", r.log, "")
			})
		}
	}
}

func TestFaultsThatDamage(t *testing.T) {
	for codec, d := range dialects {
		book := filmOf(newCamera(1, 0, 0), d.payloads, 0, 1, 2, 3, 4)
		headless := func(n int) [][]byte {
			if n == 1 {
				return without(d.payloads(n), 1)
			}
			return d.payloads(n)
		}
		for name, test := range map[string]struct {
			steps []any
			flags string
		}{
			"a lost fragment":          {[]any{without(book, 4)}, "0K 1-! 2! 3K 4"},
			"a lost frame":             {[]any{without(book, 3, 4, 5)}, "0K 1-! 2K 3"},
			"a fragment with no start": {[]any{filmOf(newCamera(1, 0, 0), headless, 0, 1, 2, 3)}, "0K 1-! 2! 3K"},
			"joining in mid-GOP":       {[]any{book[3:]}, "0! 1! 2K 3"},
			"a new SSRC": {
				[]any{book[:6], time.Second, filmOf(newCamera(2, 900, 1<<30), d.payloads, 2, 3, 4)},
				"0K 1 2-! 3K 4",
			},
		} {
			r := run(t, play(d.caps, test.steps...), &rtp.Depay{})
			equal(t, codec+", "+name, r.flags(), test.flags)
		}
	}
}

func TestBFramesKeepTheirTimes(t *testing.T) {
	for codec, d := range dialects {
		c, packets := newCamera(1, 0, 0), [][]byte{}
		for i, shown := range []int{0, 2, 1, 3, 5, 4} {
			c.Timestamp = uint32(shown * frameTicks)
			packets = append(packets, c.frame(d.payloads(i)...)...)
		}
		r := run(t, play(d.caps, packets), &rtp.Depay{})
		sameTimes(t, codec+" PTS", each(r, ptsOf), periods(0, 2, 1, 3, 5, 4))
		sameTimes(t, codec+" DTS", each(r, dtsOf), periods(0, 2, 2, 2, 3, 4))
	}
}

func TestTimestampsThatMislead(t *testing.T) {
	for codec, d := range dialects {
		for name, test := range map[string]struct {
			stamp    func(n int) int
			warnings int
		}{
			"a clock of 1 MHz":  {func(n int) int { return n * 40_000 }, 1},
			"a clock of 1 kHz":  {func(n int) int { return n * 40 }, 1},
			"one hours astray":  {func(n int) int { return n*frameTicks + map[int]int{95: 5 * 3600 * 90000}[n] }, 0},
			"a burst, and then": {func(n int) int { return n*frameTicks + min(n, 10)*9*frameTicks }, 0},
		} {
			c, source := newCamera(1, 0, 0), play(d.caps)
			for n := range 100 {
				c.Timestamp = uint32(test.stamp(n))
				source.steps = append(source.steps, c.frame(d.payloads(n)...), period)
			}
			r := run(t, source, &rtp.Depay{})
			equal(t, codec+", "+name+": the last ten frames take", r.buffers[99].PTS-r.buffers[89].PTS, 10*period)
			equal(t, name+": warnings", strings.Count(r.log, "clock-rate"), test.warnings)
		}
	}
}

func TestDepayFollowsAChangeOfCodec(t *testing.T) {
	h264, h265, taken := dialects["H264"], dialects["H265"], time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	sound := newCamera(3, 7, 0)
	sound.PayloadType = 8
	stamped := buffers.FromBytes(buffers.Format{}, sound.packet(make([]byte, 80), false))
	stamped.Time = taken
	r := run(t, play(h264.caps, filmOf(newCamera(1, 0, 0), h264.payloads, 0, 1),
		time.Second, recaps(h265.caps), filmOf(newCamera(2, 500, 99), h265.payloads, 0, 1),
		time.Second, recaps("application/x-rtp"), stamped, sound.packet(make([]byte, 80), false),
	), &rtp.Depay{})
	equal(t, "flags", r.flags(), "0K 1 2K- 3 4K- 5K")
	equal(t, "H.265", r.buffers[2].Format.Media, "video/x-h265")
	equal(t, "sound", r.buffers[4].Format, formatOf("audio/x-alaw,rate=8000,channels=1"))
	equal(t, "its length", r.buffers[4].Duration, 10*time.Millisecond)
	equal(t, "Time", r.buffers[4].Time, taken)
	equal(t, "PTS never falls", slices.IsSorted(each(r, ptsOf)), true)
}

func TestDepaySaysWhatTheCapsLack(t *testing.T) {
	packets, _ := newCamera(1, 0, 0).film(1)
	for fields, want := range map[string]string{
		"":                             "encoding-name=H264",
		",encoding-name=OPUS":          "no depayloader for encoding-name=OPUS",
		",encoding-name=mpeg4-generic": "config in the caps",
		",encoding-name=H265,sprop-max-don-diff=2": "interleaved",
	} {
		failsWith(t, try(t, play("application/x-rtp"+fields, packets), &rtp.Depay{}).err, want)
	}
}
