// Makes one HTTP exchange. It uses Node's own client, which costs a fraction of what `fetch` does.

import { type IncomingHttpHeaders, request as requestHttp } from "node:http";
import { request as requestHttps } from "node:https";

/** This is longer than any call may wait for work. */
const TIMEOUT_MS = 90_000;

export interface Call {
  method: string;
  url: URL;
  /** Their names are in lower case. */
  headers: Record<string, string>;
  body?: string | Uint8Array;
  signal?: AbortSignal;
}

export interface Reply {
  status: number;
  statusText: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** Returns the whole reply, or throws if the connection breaks before its end. */
export function exchange({ method, url, headers, body, signal }: Call): Promise<Reply> {
  const request = url.protocol === "https:" ? requestHttps : requestHttp;
  return new Promise((resolve, reject) => {
    const outgoing = request(url, { method, headers, signal, timeout: TIMEOUT_MS }, (incoming) => {
      const chunks: Buffer[] = [];
      incoming.on("data", (chunk: Buffer) => chunks.push(chunk));
      incoming.on("error", reject);
      incoming.on("end", () =>
        resolve({
          status: incoming.statusCode ?? 0,
          statusText: incoming.statusMessage ?? "",
          headers: incoming.headers,
          body: Buffer.concat(chunks),
        }),
      );
    });
    outgoing.on("timeout", () => outgoing.destroy(new Error("it timed out")));
    outgoing.on("error", reject);
    outgoing.end(body);
  });
}
