/** The files that a request carries in base64, in any provider's format. Extensions attach these. */

type Fields = Record<string, unknown>;

export interface AttachedFile {
  base64: string;
  /** The block to send in its place, with this text. */
  replaced(text: string): Fields;
}

const DATA_URL = /^data:([^,;]*)[^,]*;base64,/;
/** The media types that are screened where a picture is expected. */
const DOCUMENT = /^(text\/|application\/(?!octet-stream))/;

export function isDataUrl(text: string): boolean {
  return text.startsWith("data:") && DATA_URL.test(text.slice(0, 256));
}

/** The file that `block` is, if it is one. A picture is not. */
export function fileIn(block: Fields): AttachedFile | undefined {
  if (block.inlineData) return inGoogleFormat(block);
  if (block.document) return inBedrockFormat(block);
  const base64 = base64In(block);
  if (typeof base64 !== "string") return undefined;
  const type = String(block.type).startsWith("input_") ? "input_text" : "text";
  const { cache_control } = block;
  return {
    base64,
    replaced: (text) => ({ type, text, ...(cache_control ? { cache_control } : {}) }),
  };
}

function base64In(block: Fields): unknown {
  switch (block.type) {
    case "document":
    case "image": {
      const source = (block.source ?? block) as Fields;
      const media = source.media_type ?? source.mimeType ?? source.mime_type;
      const isFile = block.type === "document" || DOCUMENT.test(String(media));
      return isFile && source.type !== "text" ? source.data : undefined;
    }
    case "input_file":
      return inFileData(block.file_data);
    case "file":
      return inFileData((block.file as Fields | undefined)?.file_data);
    case "input_image":
    case "image_url":
    case "document_url": {
      const address = block.image_url ?? block.imageUrl ?? block.document_url ?? block.documentUrl;
      const url = String((address as Fields | undefined)?.url ?? address);
      const [header, media] = DATA_URL.exec(url.slice(0, 256)) ?? [];
      return header && DOCUMENT.test(media ?? "") ? url.slice(header.length) : undefined;
    }
    default:
      return undefined;
  }
}

/** OpenAI's `file_data` is a `data:` URL, or nothing but base64. */
function inFileData(data: unknown): unknown {
  if (typeof data !== "string" || !data.startsWith("data:")) return data;
  return isDataUrl(data) ? data.slice(data.indexOf(",") + 1) : undefined;
}

/** A tool's response takes no part of text, so the text goes as a file too. */
function inGoogleFormat(block: Fields): AttachedFile | undefined {
  const { mimeType, data } = block.inlineData as Fields;
  if (typeof data !== "string" || !DOCUMENT.test(String(mimeType))) return undefined;
  const replaced = (text: string): Fields => ({
    inlineData: { mimeType: "text/plain", data: Buffer.from(text).toString("base64") },
  });
  return { base64: data, replaced };
}

function inBedrockFormat(block: Fields): AttachedFile | undefined {
  const bytes = ((block.document as Fields).source as Fields | undefined)?.bytes;
  const base64 = bytes instanceof Uint8Array ? Buffer.from(bytes).toString("base64") : bytes;
  return typeof base64 === "string" ? { base64, replaced: (text) => ({ text }) } : undefined;
}
