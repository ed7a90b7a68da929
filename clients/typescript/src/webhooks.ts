// Checks that a webhook comes from Dueline.

import { Webhook } from "standardwebhooks";

/** The webhook is not Dueline's, was changed, or is more than five minutes old. */
export class BadSignature extends Error {
  override readonly name = "BadSignature";
}

/** Returns a webhook's payload. Pass the body exactly as it arrived, before anything has parsed it. */
export function verifyWebhook(
  secret: string,
  body: string | Buffer,
  headers: Headers | Record<string, string | string[] | undefined>,
): unknown {
  const webhook = new Webhook(secret);
  const byName = headers instanceof Headers ? Object.fromEntries(headers) : headers;
  try {
    return webhook.verify(body, byName as Record<string, string>);
  } catch (cause) {
    throw new BadSignature((cause as Error).message, { cause });
  }
}
