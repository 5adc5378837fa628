// The only sentences that the binary cannot supply, because they say that it failed.

export const MESSAGES = {
  shieldIsOff: { en: "the shield is off for now", ja: "シールドを一時的に停止しています" },
  replyIsUnchecked: {
    en: "the shield let this reply through unchecked",
    ja: "シールドはこの応答を検査せずに通しました",
  },
  notRecorded: { en: "an incident is not recorded", ja: "記録を保存できませんでした" },
  commandFailed: { en: "the command did not run", ja: "コマンドを実行できませんでした" },
};

/**
 * @param {keyof typeof MESSAGES} name
 * @param {unknown} cause
 * @param {unknown[]} languages The option and the host's setting; the first that is set counts.
 */
export function failure(name, cause, languages) {
  const language =
    languages.find((value) => value && !/^auto$/i.test(`${value}`)) ?? new Intl.Collator().resolvedOptions().locale;
  return `${MESSAGES[name][/^ja|日本/i.test(`${language}`) ? "ja" : "en"]}: ${cause}`;
}
