-- Files that people send.
CREATE TABLE sent_files (
    id         {id},
    turn       BIGINT NOT NULL,
    sender     TEXT NOT NULL,
    session    TEXT NOT NULL,
    name       TEXT NOT NULL,
    media_type TEXT NOT NULL,
    at         BIGINT NOT NULL,
    size       BIGINT NOT NULL,
    data       {bytes} NOT NULL
);
CREATE INDEX sent_files_of_sender ON sent_files (sender, id);
