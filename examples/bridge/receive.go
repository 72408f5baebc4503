package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// receive takes a message.created webhook, and shows its message to the customer.
func receive(w http.ResponseWriter, r *http.Request) {
	var event struct {
		Data struct {
			Channel    string
			ExternalID string `json:"external_id"`
			Message    struct {
				Role, Text string
				ConfirmURL string `json:"confirm_url"`
			}
		}
	}
	body, _ := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20)) // a part of it fails the signature
	signer, err := standardwebhooks.NewWebhook(os.Getenv("HOOK_SECRET"))
	if err != nil || os.Getenv("HOOK_SECRET") == "" || signer.Verify(body, r.Header) != nil || json.Unmarshal(body, &event) != nil {
		http.Error(w, "the signature is wrong", http.StatusUnauthorized)
	} else if d := event.Data; d.Channel == "agent:terminal" { // the webhook gets every conversation's messages
		fmt.Printf("[%s] %s: %q %s\n", d.ExternalID, d.Message.Role, d.Message.Text, d.Message.ConfirmURL)
	}
}
