import { parseSecureUrl } from '../base/address.ts';
import { type AppError, usageError } from '../base/errors.ts';
import { isObject, type JsonObject, objectOf, parseJson, textOf } from '../base/json.ts';
import { jsonFault } from '../base/json-input.ts';
import { keepSecret } from '../base/secrets.ts';
import { shellWord } from '../base/text.ts';
import { readText } from '../base/text-input.ts';
import { SETUP_LINK } from '../model/google.ts';
import type { Grant, OAuthClient } from './account.ts';

const GOOGLE = {
  auth_uri: 'https://accounts.google.com/o/oauth2/v2/auth',
  token_uri: 'https://oauth2.googleapis.com/token',
};
const DESKTOP_CLIENT = `Create a "Desktop app" client with "Use this client for an AI-powered agent" ticked, and download its JSON: ${SETUP_LINK}`;

async function readKeyFile(path: string): Promise<JsonObject> {
  const text = await readText(path);
  const file = parseJson(text);
  if (file === undefined)
    throw usageError(`${path} is not valid JSON: ${jsonFault(text)}.`, 'Correct it, or download it again from Google.');
  if (!isObject(file))
    throw usageError(
      `${path} is not a JSON file of credentials.`,
      'Download it again from Google, and give it unedited.',
    );
  for (const part of [file, objectOf(file.installed), objectOf(file.web)]) {
    keepSecret(...[part.client_secret, part.refresh_token, part.private_key].map(textOf));
  }
  return file;
}

/** Says what the file is, since the kinds look alike in a downloads folder. */
function wrongKind(path: string, file: JsonObject, needed: string): AppError {
  const error = (kind: string, fix: string): AppError =>
    usageError(`${path} is ${kind}, and ${needed} is needed.`, fix);
  const login = (flag: string): string => `chatmcp auth login ${flag} ${shellWord(path)}`;
  if (file.web) return error('a "Web application" OAuth client', DESKTOP_CLIENT);
  if (file.installed) return error('a "Desktop app" OAuth client', `Run \`${login('--client-file')}\`.`);
  if (file.type === 'service_account')
    return error('a service account key', `Run \`${login('--credentials')} --subject EMAIL\`.`);
  if (file.type === 'authorized_user')
    return error("gcloud's authorized_user credentials", `Run \`${login('--credentials')}\`.`);
  return error(
    textOf(file.type) ? `a credentials file of the type ${file.type}` : 'some other JSON file',
    DESKTOP_CLIENT,
  );
}

function required(path: string, part: JsonObject, field: string): string {
  const value = textOf(part[field])?.trim();
  if (value) return value;
  throw usageError(`${path} has no ${field}.`, 'Download it again from Google, and give it unedited.');
}

function addressIn(path: string, part: JsonObject, field: keyof typeof GOOGLE): string {
  return parseSecureUrl(textOf(part[field]) ?? GOOGLE[field], `In ${path}, ${field}`).href;
}

function clientIn(path: string, part: JsonObject): OAuthClient {
  return {
    clientId: required(path, part, 'client_id'),
    clientSecret: textOf(part.client_secret)?.trim(),
    authUri: addressIn(path, part, 'auth_uri'),
    tokenUri: addressIn(path, part, 'token_uri'),
  };
}

export async function readClientFile(path: string): Promise<OAuthClient> {
  const file = await readKeyFile(path);
  if (!isObject(file.installed)) throw wrongKind(path, file, 'a "Desktop app" OAuth client');
  return clientIn(path, file.installed);
}

export async function readCredentialsFile(
  path: string,
): Promise<{ grant: Grant; email?: string; quotaProject?: string }> {
  const file = await readKeyFile(path);
  const quotaProject = textOf(file.quota_project_id);
  if (file.type === 'authorized_user') {
    const grant: Grant = {
      kind: file.type,
      client: clientIn(path, file),
      refreshToken: required(path, file, 'refresh_token'),
    };
    return { grant, quotaProject, email: textOf(file.account)?.toLowerCase() };
  }
  if (file.type !== 'service_account')
    throw wrongKind(path, file, "gcloud's authorized_user file or a service account key");
  const grant: Grant = {
    kind: file.type,
    tokenUri: addressIn(path, file, 'token_uri'),
    clientEmail: required(path, file, 'client_email'),
    privateKey: required(path, file, 'private_key'),
  };
  return { grant, quotaProject };
}
