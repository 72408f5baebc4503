package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/canon"
	"github.com/okaygate/okaygate/internal/core/identity"
)

const (
	minSecret = 32

	// clockSkew is how far an issuer's clock may be ahead, for the nbf claim.
	clockSkew = 30 * time.Second
)

// JWT says how customers' tokens are signed. Set either Secret or JWKSURL.
//
// A token needs the customer's ID and the claim exp. The actor is act.sub, as in RFC 8693. An ID or
// an actor that is a number is read as its digits. Gates get all the claims, and numbers keep their
// exact values.
type JWT struct {
	// Secret is the key for HS256, of 32 bytes or more.
	Secret string

	// JWKSURL is where an identity provider publishes its RSA, ECDSA or Ed25519
	// keys. They are fetched when first needed, and kept for an hour at most.
	JWKSURL string

	// Issuer is the required value of the iss claim, and Audience is a value that the audience
	// claim must contain. Both are required with JWKSURL, because a provider also signs tokens for
	// other services. A token with the scope okaygate:propose may instead be for the MCP server, at
	// [okaygate.Config.PublicURL] + "/mcp".
	Issuer, Audience string

	// IDClaim names the claim that holds the customer's ID, and defaults to "sub". Use a claim that
	// customers can't change. AudienceClaim defaults to "aud"; Cognito's access tokens need
	// "client_id". Each is a top-level claim's name, of at most 255 bytes.
	IDClaim, AudienceClaim string

	// HTTPClient fetches the keys. It defaults to [http.DefaultClient].
	HTTPClient *http.Client
}

// NewVerifier checks cfg and returns its verifier. It makes no network request.
func NewVerifier(cfg JWT) (Verifier, error) {
	cfg.IDClaim, cfg.AudienceClaim = cmp.Or(cfg.IDClaim, "sub"), cmp.Or(cfg.AudienceClaim, "aud")
	if err := cmp.Or(cfg.check(), cfg.checkClaimNames()); err != nil {
		return nil, fmt.Errorf("server: %w", err)
	}
	v := &jwtVerifier{
		keys:   secret(cfg.Secret),
		claims: jwt.NewValidator(jwt.WithExpirationRequired(), jwt.WithLeeway(clockSkew), jwt.WithIssuer(cfg.Issuer)),
		issuer: cfg.Issuer, idClaim: cfg.IDClaim, audienceClaim: cfg.AudienceClaim, audience: cfg.Audience,
	}
	if cfg.JWKSURL != "" {
		v.keys = newKeySet(cfg.JWKSURL, cmp.Or(cfg.HTTPClient, http.DefaultClient))
	}
	return v, nil
}

func (cfg JWT) check() error {
	switch {
	case (cfg.Secret == "") == (cfg.JWKSURL == ""):
		return errors.New("customers' tokens need either a secret or a JWKS URL, and not both")
	case cfg.Secret != "" && len(cfg.Secret) < minSecret:
		return fmt.Errorf("the secret has %d bytes, and needs %d or more; try: openssl rand -hex 32", len(cfg.Secret), minSecret)
	case cfg.Secret != "":
		return nil
	case cfg.Issuer == "" || cfg.Audience == "":
		return errors.New("a JWKS URL needs an issuer and an audience, or tokens made for other services would pass")
	}
	if u, err := url.Parse(cfg.JWKSURL); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return errors.New("the JWKS URL must be like https://login.example/.well-known/jwks.json")
	}
	return nil
}

func (cfg JWT) checkClaimNames() error {
	if err := identity.CheckAudienceClaim(cfg.AudienceClaim); err != nil {
		return fmt.Errorf("AudienceClaim %w", err)
	}
	if err := identity.CheckIDClaim(cfg.IDClaim, cfg.AudienceClaim); err != nil {
		return fmt.Errorf("IDClaim %w", err)
	}
	if cfg.AudienceClaim != "aud" && cfg.Audience == "" {
		return errors.New("AudienceClaim needs an Audience, which is the value that the claim must have")
	}
	return nil
}

// keys check signatures. The config chooses the algorithms; a token never does.
type keys interface {
	algorithms() []string
	verify(ctx context.Context, token *jwt.Token) error
}

const errSignature badToken = "has a signature that does not match"

type secret []byte

func (secret) algorithms() []string { return []string{"HS256"} }

func (s secret) verify(_ context.Context, token *jwt.Token) error {
	signed := token.Raw[:strings.LastIndexByte(token.Raw, '.')]
	if jwt.SigningMethodHS256.Verify(signed, token.Signature, []byte(s)) != nil {
		return errSignature
	}
	return nil
}

type jwtVerifier struct {
	keys   keys
	claims *jwt.Validator

	issuer, idClaim, audienceClaim, audience string

	resource string // the address of /mcp, if it is known
}

// Issuer names the OAuth server in the metadata for MCP clients.
func (v *jwtVerifier) Issuer() string { return v.issuer }

func (v *jwtVerifier) Verify(ctx context.Context, raw string) (okaygate.Customer, time.Time, error) {
	claims, err := v.signedClaims(ctx, raw)
	if err != nil {
		return okaygate.Customer{}, time.Time{}, err
	}
	expires, err := v.validate(claims)
	if err != nil {
		return okaygate.Customer{}, time.Time{}, err
	}
	customer, err := v.customerOf(claims)
	return customer, expires, err
}

func (v *jwtVerifier) signedClaims(ctx context.Context, raw string) (jwt.MapClaims, error) {
	parser, claims := jwt.NewParser(jwt.WithJSONNumber()), jwt.MapClaims{}
	token, parts, err := parser.ParseUnverified(raw, claims)
	if err != nil {
		return nil, badToken("is not a JWT")
	}
	if allowed := v.keys.algorithms(); !slices.Contains(allowed, token.Method.Alg()) {
		return nil, badToken("must be signed with " + strings.Join(allowed, ", "))
	}
	if err := v.keys.verify(ctx, token); err != nil {
		return nil, err
	}

	// The parser keeps the last of two sub claims, and would treat two IDs that differ only in
	// invalid bytes as the same ID.
	payload, err := parser.DecodeSegment(parts[1])
	if err == nil {
		_, err = canon.JSON(payload)
	}
	if err != nil {
		return nil, badToken("has unreadable claims: " + err.Error())
	}
	return claims, nil
}

func (v *jwtVerifier) validate(claims jwt.MapClaims) (expires time.Time, err error) {
	if err := v.claims.Validate(claims); errors.Is(err, jwt.ErrTokenExpired) {
		return expires, errExpired
	} else if err != nil {
		return expires, badToken("is refused: " + err.Error())
	}
	if err := v.checkAudience(claims); err != nil {
		return expires, err
	}
	exp, err := claims.GetExpirationTime()
	if err != nil || !time.Now().Before(exp.Time) { // with no allowance for skew
		return expires, errExpired
	}
	return exp.Time, nil
}
