// The only file that loads the X.509 library, so that commands which sign nothing start without it.
import "reflect-metadata";
import { createPrivateKey, KeyObject, X509Certificate as NodeCertificate, webcrypto } from "node:crypto";
import {
  AuthorityKeyIdentifierExtension,
  BasicConstraintsExtension,
  ExtendedKeyUsage,
  ExtendedKeyUsageExtension,
  KeyUsageFlags,
  KeyUsagesExtension,
  Name,
  SubjectKeyIdentifierExtension,
  X509Certificate,
  X509CertificateGenerator,
} from "@peculiar/x509";

export interface Pair {
  readonly cert: string;
  readonly key: string;
}

export interface Subject {
  readonly commonName: string;
  readonly organization?: string;
}

export interface Validity {
  readonly notBefore: Date;
  readonly notAfter: Date;
}

function newKeys(): Promise<webcrypto.CryptoKeyPair> {
  return webcrypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, true, ["sign", "verify"]);
}

function pairOf(certificate: X509Certificate, key: webcrypto.CryptoKey): Pair {
  const pem = KeyObject.from(key).export({ type: "pkcs8", format: "pem" });
  return { cert: `${certificate.toString("pem")}\n`, key: String(pem) };
}

/** As typed text, since the library reads escapes and a leading # in a bare string. */
function nameOf({ commonName, organization }: Subject): Record<string, { utf8String: string }[]>[] {
  return [...(organization ? [{ O: [{ utf8String: organization }] }] : []), { CN: [{ utf8String: commonName }] }];
}

function signingKeyOf(pem: string): Promise<webcrypto.CryptoKey> {
  const jwk = createPrivateKey(pem).export({ format: "jwk" });
  const algorithm =
    jwk.kty === "RSA" ? { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" } : { name: "ECDSA", namedCurve: String(jwk.crv) };
  return webcrypto.subtle.importKey("jwk", jwk, algorithm, false, ["sign"]);
}

export async function selfSigned(subject: Subject, validity: Validity): Promise<Pair> {
  const keys = await newKeys();
  const certificate = await X509CertificateGenerator.create({
    ...validity,
    subject: new Name(nameOf(subject)),
    issuer: new Name(nameOf(subject)),
    publicKey: keys.publicKey,
    signingKey: keys.privateKey,
    extensions: [
      new BasicConstraintsExtension(true, undefined, true),
      new KeyUsagesExtension(KeyUsageFlags.digitalSignature | KeyUsageFlags.keyCertSign, true),
      await SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return pairOf(certificate, keys.privateKey);
}

export async function signedClient(authority: Pair, subject: Subject, validity: Validity): Promise<Pair> {
  const issuer = new X509Certificate(new Uint8Array(new NodeCertificate(authority.cert).raw));
  const issuerId = issuer.getExtension(SubjectKeyIdentifierExtension)?.keyId;
  const keys = await newKeys();
  const certificate = await X509CertificateGenerator.create({
    ...validity,
    subject: new Name(nameOf(subject)),
    issuer: issuer.subjectName,
    publicKey: keys.publicKey,
    signingKey: await signingKeyOf(authority.key),
    extensions: [
      new BasicConstraintsExtension(false, undefined, true),
      new KeyUsagesExtension(KeyUsageFlags.digitalSignature, true),
      new ExtendedKeyUsageExtension([ExtendedKeyUsage.clientAuth]),
      ...(issuerId ? [new AuthorityKeyIdentifierExtension(issuerId)] : []),
    ],
  });
  return pairOf(certificate, keys.privateKey);
}
