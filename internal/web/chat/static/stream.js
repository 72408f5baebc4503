// Reads server-sent events.

/**
 * Yields the events of a stream, without its heartbeats.
 * @param {ReadableStream<Uint8Array>} body
 * @returns {AsyncGenerator<{id?: string, event: string, data: string}>}
 */
export async function* readEvents(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let chunk, rest = ""; !(chunk = await reader.read()).done; ) {
    const frames = (rest + chunk.value).split("\n\n");
    rest = frames.pop();
    yield* frames.map(parseFields).filter(({ event }) => event);
  }
}

function parseFields(frame) {
  return Object.fromEntries(frame.split("\n").map((line) => /^([^:]*):? ?(.*)$/s.exec(line).slice(1)));
}
