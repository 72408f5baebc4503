package gate

import "context"

type localeKey struct{}

// WithLocale returns a context that tells a read the locale of its conversation. It is only a
// preference about the result, and no check depends on it.
func WithLocale(ctx context.Context, locale string) context.Context {
	return context.WithValue(ctx, localeKey{}, locale)
}

// LocaleOf returns the locale given to [WithLocale], or "".
func LocaleOf(ctx context.Context) string {
	locale, _ := ctx.Value(localeKey{}).(string)
	return locale
}
