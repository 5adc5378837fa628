// Runs the mod's steps against the real binary, with no host and no model.

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

import { Binary } from "../../hooks/binary.js";
import { Sessions } from "../../hooks/shield/session.js";
import { Step } from "../../hooks/shield/step.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const PROGRAM = process.env.TOOLCALL_RECOVER_TEST_BIN ?? join(ROOT, "target/debug/toolcall-recover");
const homes = mkdtempSync(join(tmpdir(), "toolcall-recover-"));
after(() => rmSync(homes, { recursive: true }));

/** A folder for the host's files and our record. Of a session with no transcript, the binary would keep no text. */
export function newHome() {
  const home = mkdtempSync(join(homes, "home-"));
  mkdirSync(join(home, "projects/project"), { recursive: true });
  writeFileSync(join(home, "projects/project/s.jsonl"), "");
  return home;
}

const sharedHome = newHome();

export const live = (text) => text.replaceAll("‹", "<");

export const cases = readdirSync(join(ROOT, "tests/corpus"))
  .flatMap((name) => readFileSync(join(ROOT, "tests/corpus", name), "utf8").split("\n"))
  .filter(Boolean)
  .map((line) => JSON.parse(line));

/** The person lets calls in all of these run, so that a call needs no other proof. */
const DIALECTS = [...new Set(cases.map(({ signature }) => signature).filter(Boolean))];

/** `text` in pieces, each of `size()` characters. */
export function split(text, size) {
  const characters = [...text];
  const pieces = [];
  for (let at = 0; at < characters.length; at += [...pieces.at(-1)].length)
    pieces.push(characters.slice(at, at + size()).join(""));
  return pieces;
}

/** Sizes from 1 to `longest`, the same for the same seed. */
export function randomSizes(seed, longest) {
  return () => 1 + ((seed = (seed * 48271) % 0x7fffffff) % longest);
}

export function runBinary([, ...args], { stdin, env }, home = sharedHome) {
  const folders = { CLAUDE_CONFIG_DIR: home, CLAUDE_PLUGIN_DATA: join(home, "plugins/data/toolcall-recover-inline") };
  const options = { input: stdin, encoding: "utf8", env: { ...env, ...folders }, maxBuffer: 1 << 26 };
  const { status, stdout, stderr, error } = spawnSync(PROGRAM, args, options);
  if (error) throw error;
  return { exitCode: status, stdout, stderr };
}

/** A question that was asked before is answered from here, which keeps the tests quick. */
const answers = new Map();

function runOnce(argv, init) {
  const key = JSON.stringify([init.stdin.replace(/"serial":\d+/, ""), init.env]);
  if (!answers.has(key)) answers.set(key, runBinary(argv, init));
  return answers.get(key);
}

export const isFound = (text) => runBinary([PROGRAM, "check"], { stdin: text, env: {} }).exitCode === 1;

/** Streams one text block through the shield. `fault` may answer a question in the binary's place. */
export async function shield(pieces, { options = {}, fault = () => undefined } = {}) {
  const seen = { screen: "", calls: [], notices: [], processes: 0, received: "" };
  const run = async (argv, init) => {
    seen.processes++;
    return fault(JSON.parse(init.stdin)) ?? runOnce(argv, init);
  };
  async function* stream() {
    for (const text of pieces) {
      seen.received += text;
      yield { kind: "text", index: 0, text };
    }
    yield { kind: "stop", stopReason: "end_turn", usage: null };
  }
  const result = Promise.resolve({ answer: pieces.join(""), toolUses: [], stopReason: "end_turn" });
  const host = {
    request: () => Object.assign(stream(), { result }),
    isInterrupted: () => false,
    stat: async () => ({ size: 0, mtimeMs: 0 }),
    tell: (text) => seen.notices.push(text),
    pin() {},
    sleep: async () => {},
    wait: () => ({ over: new Promise(() => {}), cancel() {} }),
    addNote: async () => {},
    findSubagent: async () => undefined,
    listTools: async () => ({ names: ["Bash", "Read", "Write"], isWhole: true }),
    readContext: async () => [],
    projectFolder: async () => sharedHome,
    askPerson: async () => "absent",
    setJudged: async () => {},
    check: async () => ({ isSettled: true }),
  };
  const runner = { run, pluginFolder: ROOT, projectFolder: host.projectFolder, readSettings: async () => ({}) };
  const binary = new Binary(runner, { language: "en", ...options });
  const session = Object.assign(new Sessions(), { canEditRows: true, hostRetries: 2 }).get("s");
  session.granted.set("m", DIALECTS);
  for await (const chunk of new Step({ turnId: "t", index: 0, model: "m" }, host, binary, session).run()) {
    if (chunk.kind === "text") seen.screen += chunk.text;
    if (chunk.kind === "tool") seen.calls.push({ name: chunk.name });
    if (chunk.kind === "input") seen.calls.at(-1).input = JSON.parse(chunk.json);
  }
  return seen;
}
