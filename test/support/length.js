// `npm test` is quick. With FULL=1, as in CI, the campaigns run at full length and each command has its own process.

export const IS_FULL = Boolean(process.env.FULL);

export const sized = (quick, full) => (IS_FULL ? full : quick);

/** How many cases a campaign runs. The variable sets any other number. */
export const casesOf = (variable, quick, full) => Number(process.env[variable] ?? sized(quick, full));
