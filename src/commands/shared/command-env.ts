import type { Env } from '../../base/system.ts';
import type { Run } from './run.ts';

/** For a command of the user's that is given a handle, which holds only for the account that gave it. */
export function commandEnv({ system, flags: { account } }: Run): Env {
  return { ...system.env, ...(account && { CHATMCP_ACCOUNT: account }) };
}
