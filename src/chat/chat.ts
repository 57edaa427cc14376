import type { Identity } from '../base/tools.ts';
import type { Caller } from './caller.ts';
import type { Directory } from './names/directory.ts';

export interface Chat extends Caller {
  /** Whose Chat this is, as far as the credentials say. */
  identity: Identity;
  directory: Directory;
  /** Under --dry-run, look-ups that do not change the call shown are left out. */
  isDryRun: boolean;
}
