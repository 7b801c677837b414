/** How a questionnaire is divided into pages, and which of them a person's replies lead through. */

import { type Replies, shownAmong, unansweredAmong } from "../../protocol/questions/replies.ts";
import type { ReportedQuestion } from "../../protocol/questions/reported_question.ts";

const MOST_ON_A_PAGE = 8;

type Questions = readonly ReportedQuestion[];

export interface Page {
  section: string | null;
  /** The places of its questions, among the self-reported ones. */
  places: number[];
}

/** Divides questions into pages, with a new one for each section and whenever one is full. */
export function pagesOf(questions: Questions): Page[] {
  const pages: Page[] = [];
  for (const [place, { section }] of questions.entries()) {
    const last = pages.at(-1);
    if (last?.section === section && last.places.length < MOST_ON_A_PAGE) last.places.push(place);
    else pages.push({ section, places: [place] });
  }
  return pages;
}

/** The numbers of the pages that have a question to show. */
export function shownPages(pages: readonly Page[], questions: Questions, replies: Replies) {
  const shown = shownAmong(questions, replies);
  return pages.flatMap(({ places }, number) =>
    places.some((each) => shown[each]) ? [number] : [],
  );
}

/** The number of the first page that lacks a required reply; failing that, one past the last. */
export function firstUnfinished(pages: readonly Page[], questions: Questions, replies: Replies) {
  const [first] = unansweredAmong(questions, replies);
  return first === undefined
    ? pages.length
    : pages.findIndex(({ places }) => places.includes(first));
}
