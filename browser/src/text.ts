/** Keeps other people's text as text, and spells numbers and times for people. */

const LAST_SECOND_OF_9999 = 253_402_300_799;

/** Replaces what could hide or reorder text. Persian and Indic scripts need the two joiners. */
export function printable(text: string): string {
  return text.replace(/(?!\u200c|\u200d)[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu, (control) =>
    /[\t\n\r]/.test(control) ? " " : "\ufffd",
  );
}

/** The form in which two spellings of one name compare equal. */
export function folded(text: string): string {
  return text
    .normalize("NFKC")
    .replaceAll("’", "'")
    .replaceAll("–", "-")
    .replace(/[\u200b\ufeff]/g, "")
    .toUpperCase()
    .toLowerCase()
    .trim()
    .replace(/\s+/g, " ");
}

/** Whether none is empty, and no two are spellings of one name. */
export function areDistinct(names: readonly string[]): boolean {
  return new Set(["", ...names.map(folded)]).size === names.length + 1;
}

/** Writes a number with its noun, as in "1 survey" or "1,200 surveys". */
export function counted(number: number, noun: string, plural = `${noun}s`): string {
  return `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
}

/** Writes seconds rounded down, in the largest unit of which there are at least two. */
export function duration(seconds: number): string {
  for (const [unit, length] of Object.entries({ day: 86_400, hour: 3600, minute: 60 })) {
    if (seconds >= 2 * length) return counted(Math.floor(seconds / length), unit);
  }
  return counted(Math.floor(seconds), "second");
}

/** A chain timestamp, in the reader's time zone. A deadline can lie beyond any calendar's end. */
export function moment(timestamp: number): string {
  if (timestamp > LAST_SECOND_OF_9999) return "a date after the year 9999";
  return new Date(timestamp * 1000).toLocaleString("en-GB", {
    dateStyle: "long",
    timeStyle: "short",
  });
}
