-- Users who were suspended, and have not been enabled since. Their records may have been removed.
CREATE TABLE suspensions (
    org BIGINT NOT NULL REFERENCES organisations (id),
    account {key} NOT NULL,
    PRIMARY KEY (org, account)
);

-- Disabling a user revokes their tokens and sign-ins. This does so for those who are disabled already, as of the last
-- change of their record.
UPDATE credentials SET revoked_at = (
    SELECT max(at) FROM setting_versions
    WHERE setting_versions.org = credentials.org AND collection = 'users' AND key = credentials.account
)
WHERE revoked_at IS NULL AND EXISTS (
    SELECT 1 FROM settings
    WHERE settings.org = credentials.org AND collection = 'users' AND key = credentials.account
        AND body LIKE '%"enabled":false%'
);
