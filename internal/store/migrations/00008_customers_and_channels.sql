-- From this format on, a conversation can have a locale and files, be a guest's, and be carried by a channel or a bridge.

-- +goose Up
CREATE TABLE attachments (
    id           TEXT NOT NULL PRIMARY KEY,
    conversation TEXT NOT NULL,
    customer     TEXT NOT NULL,
    by_guest     BIGINT NOT NULL, -- 1 if a guest uploaded it, even if they have signed in since
    size         BIGINT NOT NULL,
    created_at   BIGINT NOT NULL,
    due_at       BIGINT,          -- when it is deleted, and null once a message has it
    data         TEXT NOT NULL
);
CREATE INDEX attachments_by_conversation ON attachments (conversation);
CREATE INDEX attachments_by_customer ON attachments (customer, created_at);
CREATE INDEX attachments_of_guests ON attachments (created_at) WHERE by_guest = 1;
CREATE INDEX attachments_due ON attachments (due_at) WHERE due_at IS NOT NULL;

-- The bytes have a table of their own, so that changing an attachment's row does not write them again.

-- +only sqlite3
CREATE TABLE attachment_contents (
    id      TEXT NOT NULL PRIMARY KEY,
    content BLOB NOT NULL
);
CREATE TRIGGER attachment_deleted AFTER DELETE ON attachments BEGIN
    DELETE FROM attachment_contents WHERE id = old.id;
END;

-- +only postgres
CREATE TABLE attachment_contents (
    id      TEXT NOT NULL PRIMARY KEY REFERENCES attachments ON DELETE CASCADE,
    content BYTEA NOT NULL
);
ALTER TABLE attachment_contents ALTER content SET STORAGE EXTERNAL; -- they are compressed already

-- +all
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
