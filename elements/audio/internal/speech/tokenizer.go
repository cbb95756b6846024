package speech

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/weft/weft/internal/limit"
	"github.com/weft/weft/internal/text/textfile"
)

// A tokenizer holds the bytes that each token stands for. A special token, such as the end, has none.
type tokenizer map[int]string

// tokenizerFile is the part of Hugging Face's tokenizer.json that turning tokens into text needs.
type tokenizerFile struct {
	Model struct {
		Vocab        map[string]int `json:"vocab"`
		ByteFallback bool           `json:"byte_fallback"`
	} `json:"model"`
	AddedTokens []struct {
		ID      int    `json:"id"`
		Content string `json:"content"`
		Special bool   `json:"special"`
	} `json:"added_tokens"`
}

// spaceMark stands for a space in a SentencePiece vocabulary.
const spaceMark = "\u2581"

// readTokenizer reads a SentencePiece vocabulary from a tokenizer.json.
func readTokenizer(path string) (tokenizer, error) {
	text, err := textfile.Read(path, limit.Card)
	if err != nil {
		return nil, fmt.Errorf("reading the tokenizer: %w", err)
	}
	t, err := parseTokenizer(text)
	if err != nil {
		return nil, fmt.Errorf("the tokenizer %s: %w", path, err)
	}
	return t, nil
}

func parseTokenizer(text string) (tokenizer, error) {
	var file tokenizerFile
	if err := json.Unmarshal([]byte(text), &file); err != nil {
		return nil, fmt.Errorf("it is not a tokenizer.json that maps pieces to numbers: %w", err)
	}
	t, marksSpaces := tokenizer{}, false
	for piece, token := range file.Model.Vocab {
		marksSpaces = marksSpaces || strings.HasPrefix(piece, spaceMark)
		t[token] = strings.ReplaceAll(piece, spaceMark, " ")
		if b, isByte := byteOf(piece); isByte && file.Model.ByteFallback {
			t[token] = string([]byte{b})
		}
	}
	if !marksSpaces {
		return nil, errors.New("model.vocab is not a SentencePiece vocabulary, whose words start with " + spaceMark)
	}
	for _, added := range file.AddedTokens {
		t[added.ID] = strings.ReplaceAll(added.Content, spaceMark, " ")
		if added.Special {
			t[added.ID] = ""
		}
	}
	return t, nil
}

// byteOf reads a piece such as <0xE2>. A character that has no piece of its own is spelled in those.
func byteOf(piece string) (b byte, isByte bool) {
	if !strings.HasPrefix(piece, "<0x") {
		return 0, false
	}
	_, err := fmt.Sscanf(piece, "<0x%02X>", &b)
	return b, err == nil
}

// text joins tokens into one line of UTF-8.
func (t tokenizer) text(tokens []int) string {
	var text strings.Builder
	for _, token := range tokens {
		text.WriteString(t[token])
	}
	words := strings.Fields(strings.ToValidUTF8(text.String(), "\uFFFD"))
	return strings.Join(words, " ")
}
