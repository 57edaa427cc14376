import type { Env, Screen } from '../base/system.ts';

const NARROWEST = 20;

export interface Terminal {
  isTTY: boolean;
  width: number;
  hasColor: boolean;
  hasLinks: boolean;
  /** It gets no boxes, bars or rules, which a screen reader would read out one by one. */
  isDumb: boolean;
}

export function describeTerminal(screen: Screen, env: Env, colorAllowed: boolean): Terminal {
  const isTTY = Boolean(screen.isTTY);
  const isDumb = env.TERM === 'dumb';
  const isCapable = isTTY && !isDumb;
  const forced = env.FORCE_COLOR ? !['0', 'false'].includes(env.FORCE_COLOR) : undefined;
  const hasColor = colorAllowed && (forced ?? (isCapable && !env.NO_COLOR));
  return {
    isTTY,
    width: Math.max(NARROWEST, screen.columns || Math.floor(Number(env.COLUMNS)) || (isTTY ? 80 : 120)),
    hasColor,
    // The Linux console prints a link's escape sequence instead of ignoring it.
    hasLinks: hasColor && isCapable && env.TERM !== 'linux',
    isDumb,
  };
}
