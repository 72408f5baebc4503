-- From this format on, channels and bridges carry conversations.

-- +goose Up
ALTER TABLE conversations ADD COLUMN channel TEXT; -- null for the chat
ALTER TABLE conversations ADD COLUMN external_id TEXT;
CREATE INDEX conversations_by_external_id ON conversations (external_id, id) WHERE external_id IS NOT NULL;

-- One row for each message that a channel has received, to know a repeat, find its thread and count it.
CREATE TABLE arrivals (
    id           TEXT NOT NULL PRIMARY KEY, -- a hash of the channel, the sender and the message's own ID
    conversation TEXT NOT NULL,
    sender       TEXT NOT NULL,             -- a hash
    answered_as  TEXT,                      -- the group of senders in whose limit it counts; null if nothing was sent back
    at           BIGINT NOT NULL
);
CREATE INDEX arrivals_by_conversation ON arrivals (conversation);
CREATE INDEX arrivals_by_sender ON arrivals (sender, at);
CREATE INDEX arrivals_answered ON arrivals (answered_as, at) WHERE answered_as IS NOT NULL;

-- Mailed codes, as hashes.
CREATE TABLE codes (
    id           TEXT NOT NULL PRIMARY KEY,
    conversation TEXT NOT NULL,
    recipient    TEXT NOT NULL, -- a hash
    issued_at    BIGINT NOT NULL,
    data         TEXT NOT NULL
);
CREATE INDEX codes_by_conversation ON codes (conversation, issued_at);
CREATE INDEX codes_by_recipient ON codes (recipient, issued_at);

-- How far a channel has read, such as in a mailbox.
CREATE TABLE cursors (
    channel TEXT NOT NULL PRIMARY KEY,
    data    TEXT NOT NULL
);
