// Tells hosts apart where nothing that they do can.

/**
 * A version that is not known counts as the oldest.
 * @param {string | undefined} version
 * @param {string} first
 */
export const isAtLeast = (version, first) => (version ?? "").localeCompare(first, "en", { numeric: true }) >= 0;
