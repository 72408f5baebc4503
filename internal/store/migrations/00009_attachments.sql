-- From this format on, a message, a call and an action can have attachments, and the model's history can refer to one.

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
