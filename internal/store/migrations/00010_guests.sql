-- From this format on, a conversation can be a guest's.

-- +goose Up

-- The conversations that customers began as guests. A row is erased with the customer's conversation.
CREATE TABLE guest_claims (
    original     TEXT NOT NULL PRIMARY KEY, -- the ID that the conversation had
    guest        TEXT NOT NULL,
    conversation TEXT NOT NULL
);
CREATE INDEX guest_claims_by_guest ON guest_claims (guest);
CREATE INDEX guest_claims_by_conversation ON guest_claims (conversation);

-- The expression keeps a query from using conversations_ended, which may hold every customer's.
CREATE INDEX conversations_of_guests_ended ON conversations ((ended_at + 0))
    WHERE ended_at IS NOT NULL AND substr(customer, 1, 15) = 'okaygate:guest:';
