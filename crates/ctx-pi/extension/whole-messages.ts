/** The `pi-messages` format, which sends Pi's own messages inside a `context`. */

type Fields = Record<string, unknown>;

/**
 * Has `mask` see the messages of such a `payload` as its history. Any other payload goes as it is.
 */
export async function throughMask(
  payload: unknown,
  mask: (payload: unknown) => Promise<unknown>,
): Promise<unknown> {
  const { messages, ...context } = ((payload as Fields | undefined)?.context ?? {}) as Fields;
  if (!Array.isArray(messages)) return mask(payload);
  const flat = { ...(payload as Fields), context, messages: messages.map(withoutRecords) };
  const { messages: masked, ...rest } = (await mask(flat)) as Fields;
  return { ...rest, context: { ...(rest.context as Fields), messages: masked } };
}

/**
 * Drops the fields that Pi only records of a tool's work. They hold lines that the model never
 * read, and restored values.
 */
function withoutRecords(message: Fields): Fields {
  const { details: _details, nestedCalls: _calls, structuredContent: _data, ...sent } = message;
  return message.role === "toolResult" ? sent : message;
}
