package server_test

import (
	"context"
	"fmt"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/okaygate/okaygate/server"
)

// An employee of the help desk is signed in on a customer's behalf. Gates get
// the token's other claims.
func ExampleNewVerifier() {
	const secret = "in production, 32 random bytes or more"
	customers := must(server.NewVerifier(server.JWT{Secret: secret}))

	token := must(jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{
		"sub": "cus_1", "exp": time.Now().Add(time.Hour).Unix(), "act": map[string]string{"sub": "sam"}, "plan": "pro",
	}).SignedString([]byte(secret)))

	customer, _, err := customers.Verify(context.Background(), token)
	fmt.Println(customer.ID, customer.Actor, customer.Claims["plan"], err)

	// Output:
	// cus_1 sam pro <nil>
}
