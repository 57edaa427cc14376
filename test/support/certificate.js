import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { has, setUp, User } from './cli.js';

export const needsOpenssl = { skip: !has('openssl', 'version') && 'needs openssl' };

/** A certificate for 127.0.0.1, made on the spot so that no key is kept in the project. */
export function makeCertificate(folder) {
  const [keyPath, path] = ['key.pem', 'cert.pem'].map((name) => join(folder, name));
  const subject = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=IP:127.0.0.1,DNS:localhost'];
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes', '-keyout', keyPath];
  execFileSync('openssl', ['req', '-x509', '-days', '2', ...key, ...subject, '-out', path], { stdio: 'ignore' });
  return { path, tls: { key: readFileSync(keyPath), cert: readFileSync(path) } };
}

/** A server over TLS, and a user who trusts it. */
export function setUpTls(t, options) {
  const scratch = new User();
  t.after(() => scratch.remove());
  const { path, tls } = makeCertificate(scratch.home);
  return setUp(t, { ...options, tls }, { NODE_EXTRA_CA_CERTS: path });
}
