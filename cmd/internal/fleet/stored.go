package fleet

import (
	"cmp"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/weft/weft/internal/statefile"
)

// Everything in this file is stored in users' Temporal, where later versions must still read it.
// Add to it, but change nothing.

const (
	pipelineWorkflow = "weft.KeepPipeline"
	pipelineActivity = "weft.RunPipeline"
	filesWorkflow    = "weft.ProcessFiles"
	fileActivity     = "weft.ProcessFile"

	// A workflow's id is its task queue, one of these, and a name.
	pipelineInfix = "/pipeline/"
	filesInfix    = "/batch/"

	// The memos of a pipeline's workflow, which can be read while no worker runs.
	versionMemo  = "version"
	finishedMemo = "finished" // the last beat

	// The types of an activity's error.
	failedType  = "Failed"  // the pipeline's own
	invalidType = "Invalid" // likewise, where the line is at fault
	movedType   = "Moved"   // the worker has let it go
)

// A pipelineJob is the input of a pipeline's workflow and activity.
type pipelineJob struct {
	Name string `json:"name"`
	Line string `json:"line"`
	// AttemptsBefore is those made under the same name by earlier workflows.
	AttemptsBefore int64  `json:"attempts_before"`
	Heartbeat      period `json:"heartbeat_ms,omitempty"`
	// States is the state files of the line that it replaces, as of that one's last heartbeat.
	States statefile.Copies `json:"states,omitempty"`
}

// A period is the time between heartbeats, in milliseconds. Where none is stored, it is a second.
type period int64

func periodOf(d time.Duration) period { return period(d.Milliseconds()) }

func (p period) duration() time.Duration {
	return cmp.Or(time.Duration(p)*time.Millisecond, time.Second)
}

// A version is the part of a pipelineJob that is small enough for a memo.
type version struct {
	Digest         string `json:"sha256"` // of the line
	AttemptsBefore int64  `json:"attempts_before"`
	Heartbeat      period `json:"heartbeat_ms,omitempty"`
}

// A beat is the detail of a heartbeat. Temporal hands the last one to the next attempt.
type beat struct {
	Worker  string `json:"worker"`
	Attempt int64  `json:"attempt"`
	Frames  int64  `json:"frames"`
	// Setbacks is a pipeline's quick failures in a row, or the workers that have died over a file.
	Setbacks int `json:"setbacks"`
	// Refusals are those of the workers that cannot run it, and Handovers is how often they have passed a pipeline on.
	Refusals  refusals `json:"refusals,omitempty"`
	Handovers int      `json:"handovers,omitempty"`
	// Sources has those of a pipeline's sources that are not online, by name.
	Sources map[string]sourceTrouble `json:"sources,omitempty"`
	// Played has the sources that have given frames in any attempt.
	Played []string `json:"played,omitempty"`
	// States is the pipeline's state files, such as the totals of zones.
	States statefile.Copies `json:"states,omitempty"`
}

// A sourceTrouble says why a source gives no frames.
type sourceTrouble struct {
	Reason string `json:"reason"`
	Failed bool   `json:"failed,omitempty"` // or else it is only offline
	// LoginRefused is set if its login was refused, and has never worked. No later attempt runs that source.
	LoginRefused bool `json:"login_refused,omitempty"`
}

// A refusal says why a worker cannot run a line, or if there is a path, those of a batch's files that use that.
type refusal struct {
	Worker  string `json:"worker"`
	Reason  string `json:"reason,omitempty"`
	Path    path   `json:"path,omitempty"`
	Invalid bool   `json:"invalid,omitempty"`
}

// A filesJob is the input of a workflow that does a part of a batch. Its result is a list of failures.
type filesJob struct {
	Line      string `json:"line"`
	Files     []file `json:"files"`
	Out       path   `json:"out,omitempty"` // the folder of all the outputs
	Heartbeat period `json:"heartbeat_ms,omitempty"`
}

// A fileJob is the input of a file's activity.
type fileJob struct {
	Line string `json:"line"`
	Out  path   `json:"out,omitempty"`
	file
}

type file struct {
	Input  path `json:"input"`
	Output path `json:"output"`
	// Unreadable is set if the submitter could not read the input either.
	Unreadable bool `json:"unreadable,omitempty"`
}

type failure struct {
	File    int    `json:"file"` // an index
	Reason  string `json:"reason"`
	Invalid bool   `json:"invalid,omitempty"`
	// WholeLine is set if no worker can run the line on any file. It is the detail of the activity's error.
	WholeLine bool `json:"whole_line,omitempty"`
}

// A path is absolute. JSON would mangle one that is not UTF-8, so that is stored in Go's quotes.
type path string

func (p path) MarshalText() ([]byte, error) {
	if utf8.ValidString(string(p)) {
		return []byte(p), nil
	}
	return []byte(strconv.Quote(string(p))), nil
}

func (p *path) UnmarshalText(text []byte) error {
	*p = path(text)
	if unquoted, err := strconv.Unquote(string(text)); err == nil {
		*p = path(unquoted)
	}
	return nil
}
