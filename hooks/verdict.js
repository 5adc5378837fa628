// What the binary says of a whole reply. `src/shield/verdict.rs` is the other side, and explains each field.

/**
 * @typedef {{ index: number, text: string, shown: number }} Block
 * @typedef {{ name: string, input: Record<string, unknown> }} Call
 * @typedef {{ clues: string[], reach: number }} Search
 * @typedef {{ calls: Call[], copies: Search[], passages: Search[], quotations: string[] }} Needs
 * @typedef {{ header: string, question: string, choices: string[], ifTyped: string, dialects: string[] }} Dialog
 * @typedef {{ text: string, noteForParent: string, explanation: string }} Failure
 * @typedef {{ keep: number[], marker: string, dropsCallsFrom: number | null }} Cut
 * @typedef {{ model: string, refusalNotice: string }} Fallback
 * @typedef {{ notices: string[], noteForParent: string | null }} Closing
 * @typedef {{ withdrawn: { first: string[], prose: string } }} Held The mod sends it back whole.
 *
 * @typedef {object} RepairedFields
 * @property {string} id
 * @property {boolean} followsDeniedCall
 * @property {string} ifUnjudged
 * @property {Record<string, string>} asWritten
 * @property {Record<string, string>} textOnly
 * @typedef {Call & RepairedFields} Repaired
 *
 * @typedef {{ kind: "fetch", needs: Needs }
 *   | { kind: "lookForThinking" }
 *   | { kind: "askPerson", dialog: Dialog }
 * } Inquiry After one of these, the question is put again.
 *
 * @typedef {{ kind: "pass", cut: Cut | null, endsTurn: boolean, lead: string }
 *   | { kind: "wait" }
 *   | { kind: "repair", cut: Cut | null, calls: Repaired[], lead: string }
 *   | { kind: "warn", cut: Cut | null, advice: string, lead: string }
 *   | { kind: "ask", cut: Cut | null, advice: string | null, nextModel: Fallback | null, held: Held, ifTurnFails: string }
 *   | { kind: "giveBack", texts: string[] }
 *   | { kind: "lose", cut: Cut | null, failure: Failure }
 * } Action
 *
 * @typedef {object} Verdict
 * @property {Inquiry | Action} action
 * @property {boolean} isJudged
 * @property {string[]} notices
 * @property {Closing} closing
 * @property {object | null} memory
 * @property {string[]} awaitedTools
 */

const INQUIRIES = ["fetch", "lookForThinking", "askPerson"];
const ACTIONS = ["pass", "wait", "repair", "warn", "ask", "giveBack", "lose"];

/**
 * @param {Verdict["action"]} action
 * @returns {action is Inquiry}
 */
export const isInquiry = (action) => INQUIRIES.includes(action.kind);

/**
 * @param {Verdict} verdict
 * @param {Block[]} blocks
 */
export function makesSense({ action, notices, closing }, blocks) {
  if (![...INQUIRIES, ...ACTIONS].includes(action?.kind) || ![notices, closing?.notices].every(Array.isArray))
    return false;
  const cut = "cut" in action ? action.cut : null;
  return cut === null || blocks.every((block, at) => isWithin(cut.keep[at] ?? NaN, block));
}

/**
 * @param {number} offset
 * @param {Block} block
 */
export function isWithin(offset, { text, shown }) {
  return Number.isInteger(offset) && shown <= offset && offset <= text.length;
}
