/** A refusal. `code` is the Python wallet's for the same cause; `message` is for the person. */
export class Refusal extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

/** The node couldn't be reached, or didn't give what was asked. It says nothing about a survey. */
export class NodeError extends Refusal {}

/** Throws a RangeError, which is how the pure modules refuse a malformed value. */
export function expect(condition: unknown, what: string): asserts condition {
  if (!condition) throw new RangeError(`expected ${what}`);
}

/** The result, or null if `read` finds its input malformed. */
export function unlessMalformed<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (error instanceof RangeError) return null;
    throw error;
  }
}

/** Gives the item at an index, and throws a RangeError if there is none. */
export function at<T>(items: ArrayLike<T>, index: number): T {
  const item = items[index];
  expect(item !== undefined, `an item at ${index}`);
  return item;
}
