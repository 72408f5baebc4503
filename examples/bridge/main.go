// Bridge connects a terminal to okaygate, as yours would connect SMS or a helpdesk.
package main

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
)

func main() {
	go func() { log.Fatal(http.ListenAndServe("127.0.0.1:8090", http.HandlerFunc(receive))) }()
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		// Yours must authenticate the customer, and takes the IDs of the thread and the message from its service.
		if err := send("cus_demo", "terminal", rand.Text(), lines.Text()); err != nil {
			log.Print(err)
		}
	}
}

// send passes a customer's message on. It is safe to call again with the same ID.
func send(customer, thread, id, text string) error {
	conversation, err := post("/v1/conversations", customer, id, map[string]string{"external_id": thread})
	if err == nil {
		_, err = post("/v1/conversations/"+conversation+"/messages", customer, id, map[string]string{"text": text})
	}
	return err
}

func post(path, customer, key string, fields map[string]string) (id string, err error) {
	body, _ := json.Marshal(fields) // strings can't fail
	req, err := http.NewRequest(http.MethodPost, os.Getenv("OKAYGATE_URL")+path, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	req.Header = http.Header{
		"Authorization": {"Bearer " + os.Getenv("OKAYGATE_KEY")}, "Okaygate-Customer": {customer},
		"Content-Type": {"application/json"}, "Idempotency-Key": {key},
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	defer func() { _ = resp.Body.Close() }()
	var reply struct{ ID, Detail string }
	if err = json.NewDecoder(resp.Body).Decode(&reply); resp.StatusCode >= 300 {
		err = fmt.Errorf("%s: %s", resp.Status, reply.Detail)
	}
	return reply.ID, err
}
