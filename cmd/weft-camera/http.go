package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

// This file turns functions into handlers, and their errors into answers.

const largestRequest = 256 << 10

// A badRequest is a fault in what the user asked for, and a badGateway one in a server that they named.
type (
	badRequest struct{ error }
	badGateway struct{ error }
)

var (
	errNoCamera = errors.New("there is no such camera")
	errNoShape  = errors.New("there is no such shape; it may have been deleted")
)

func refuse(format string, arguments ...any) error {
	return badRequest{fmt.Errorf(format, arguments...)}
}

func asBadGateway(err error) error {
	if err == nil {
		return nil
	}
	return badGateway{err}
}

func writeError(w http.ResponseWriter, err error) {
	_, isBadRequest := errors.AsType[badRequest](err)
	_, isBadGateway := errors.AsType[badGateway](err)
	switch {
	case isBadRequest, errors.Is(err, store.ErrBadCursor):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case isBadGateway:
		http.Error(w, err.Error(), http.StatusBadGateway)
	case errors.Is(err, errNoCamera), errors.Is(err, errNoShape), errors.Is(err, store.ErrNoEvent):
		http.Error(w, err.Error(), http.StatusNotFound)
	case store.IsDiskFull(err):
		http.Error(w, "the disk is full, so this cannot be saved", http.StatusInsufficientStorage)
	default:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

// answer makes a handler that sends what a function returns, as JSON.
func answer[T any](get func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		value, err := get(r)
		if err != nil {
			writeError(w, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		_ = json.NewEncoder(w).Encode(value) // the browser has gone
	}
}

// act makes a handler that only says whether a function has worked.
func act(do func(*http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := do(r); err != nil {
			writeError(w, err)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	}
}

// actOn is [act] for a function that takes the request's body too.
func actOn[T any](do func(*http.Request, T) error) http.HandlerFunc {
	return act(func(r *http.Request) error {
		body, err := bodyOf[T](r)
		if err != nil {
			return err
		}
		return do(r, body)
	})
}

// answerTo is [answer] for a function that takes the request's body.
func answerTo[T, Answer any](get func(context.Context, T) (Answer, error)) http.HandlerFunc {
	return answer(func(r *http.Request) (none Answer, _ error) {
		body, err := bodyOf[T](r)
		if err != nil {
			return none, err
		}
		return get(r.Context(), body)
	})
}

func bodyOf[T any](r *http.Request) (body T, _ error) {
	err := json.NewDecoder(http.MaxBytesReader(nil, r.Body, largestRequest)).Decode(&body)
	return body, explainJSON(err)
}

// merge returns a value with a JSON merge patch applied (RFC 7386): the keys that it has are replaced, or with null
// cleared, and the rest stay. It refuses a key that the value cannot have.
func merge[T any](value T, patch []byte) (merged T, _ error) {
	if !bytes.HasPrefix(patch, []byte("{")) {
		return merged, refuse("the changes must be a JSON object")
	}
	text, err := json.Marshal(value)
	if err == nil {
		text, err = jsonpatch.MergePatch(text, patch)
	}
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&merged)
	}
	return merged, explainJSON(err)
}

// explainJSON names no type of Go's. It returns nil for nil.
func explainJSON(err error) error {
	mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err == nil:
		return nil
	case isMismatch:
		key := mismatch.Field[strings.LastIndex(mismatch.Field, ".")+1:]
		return refuse("%s cannot be this %s", cmp.Or(key, "the request"), mismatch.Value)
	case errors.Is(err, io.EOF):
		return refuse("the request has no body")
	}
	return refuse("%s", strings.TrimPrefix(err.Error(), "json: "))
}
