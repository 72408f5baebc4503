package chat

import (
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/okaygate/okaygate/internal/text/suggest"
)

const (
	defaultTitle = "Support"
	defaultColor = "#2456d6"
)

// An Appearance holds the parts of the chat's appearance that a shop may change. A zero field means the default.
type Appearance struct {
	Title string
	Color string
	Words map[string]string
}

func (a Appearance) validate() error {
	var errs []error
	if a.Color != "" {
		errs = append(errs, CheckColor(a.Color))
	}
	for _, key := range slices.Sorted(maps.Keys(a.Words)) {
		if _, ok := defaultWords[key]; !ok {
			errs = append(errs, fmt.Errorf("the chat has no words named %q; %s", key, suggest.Hint(key, WordKeys())))
		} else if strings.TrimSpace(a.Words[key]) == "" {
			errs = append(errs, fmt.Errorf("the chat's words for %s are empty; give some, or leave the key out", key))
		}
	}
	return errors.Join(errs...)
}

var hexColor = regexp.MustCompile(`^#[0-9a-fA-F]{6}$`)

// CheckColor returns an error if color is not a valid accent colour.
func CheckColor(color string) error {
	if !hexColor.MatchString(color) {
		return fmt.Errorf("the chat's color can't be %q; use six hex digits, such as %q", color, defaultColor)
	}
	return nil
}

// textColorOn returns black or white, whichever has more contrast with a valid
// colour by the formula of WCAG 2. The contrast is never less than 4.5 to 1.
func textColorOn(color string) string {
	rgb, _ := hex.DecodeString(color[1:])
	var luminance float64
	for i, weight := range []float64{0.2126, 0.7152, 0.0722} {
		if c := float64(rgb[i]) / 255; c <= 0.04045 {
			luminance += weight * c / 12.92
		} else {
			luminance += weight * math.Pow((c+0.055)/1.055, 2.4)
		}
	}
	if 1.05/(luminance+0.05) >= (luminance+0.05)/0.05 {
		return "#ffffff"
	}
	return "#000000"
}
