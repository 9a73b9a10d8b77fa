// The ASN.1 layer is used directly: higher-level X.509 libraries drop the alternative names that they do not know and
// read only the first extension request, and what we do not see we cannot refuse.
import { createPublicKey, generateKeyPairSync, type KeyObject, sign, verify } from "node:crypto";
import { Attributes, CertificationRequest, CertificationRequestInfo } from "@peculiar/asn1-csr";
import { AsnConvert, OctetString } from "@peculiar/asn1-schema";
import * as x509 from "@peculiar/asn1-x509";
import type { Claims } from "./facts.ts";

const commonName = "2.5.4.3";
const organization = "2.5.4.10";
const extensionRequest = "1.2.840.113549.1.9.14";
const ecdsaWithSha256 = "1.2.840.10045.4.3.2";

/** The key type and the digest of each accepted signature algorithm. */
const signatureAlgorithms = new Map<string, readonly [string, string | null]>([
  [ecdsaWithSha256, ["ec", "sha256"]],
  ["1.2.840.10045.4.3.3", ["ec", "sha384"]],
  ["1.2.840.10045.4.3.4", ["ec", "sha512"]],
  ["1.2.840.113549.1.1.11", ["rsa", "sha256"]],
  ["1.2.840.113549.1.1.12", ["rsa", "sha384"]],
  ["1.2.840.113549.1.1.13", ["rsa", "sha512"]],
  ["1.3.101.112", ["ed25519", null]],
]);

function checkSignature(request: CertificationRequest, key: KeyObject): Claims["signature"] {
  const { algorithm } = request.signatureAlgorithm;
  const [keyType, digest] = signatureAlgorithms.get(algorithm) ?? [];
  if (!keyType) return { unsupported: algorithm };
  const signed = request.certificationRequestInfoRaw;
  if (!signed || keyType !== key.asymmetricKeyType) return "invalid";
  return verify(digest, new Uint8Array(signed), key, new Uint8Array(request.signature)) ? "valid" : "invalid";
}

function altNameOf(name: x509.GeneralName): Claims["altNames"][number] {
  if (name.dNSName !== undefined) return { kind: "DNS", value: name.dNSName };
  if (name.iPAddress !== undefined) return { kind: "IP", value: name.iPAddress };
  const [kind = "unknown", value] = Object.entries(name).find(([, field]) => field !== undefined) ?? [];
  return { kind, value: typeof value === "string" ? value : "" };
}

/** Throws if the bytes are not a certification request. */
export function decodeRequest(der: Uint8Array): Claims {
  const request = AsnConvert.parse(der, CertificationRequest);
  const { subject, subjectPKInfo, attributes = [] } = request.certificationRequestInfo;
  // The library's lists are subclasses of Array that `map` and `filter` cannot construct, hence the copies.
  const fields = [...subject].flatMap((set) => [...set]);
  const field = (oid: string): string[] => fields.filter(({ type }) => type === oid).map(({ value }) => String(value));
  const extensions = [...attributes]
    .filter(({ type }) => type === extensionRequest)
    .flatMap(({ values }) => values.flatMap((value) => [...AsnConvert.parse(value, x509.Extensions)]));
  const extension = <T>(oid: string, type: new () => T): T[] =>
    extensions.filter(({ extnID }) => extnID === oid).map(({ extnValue }) => AsnConvert.parse(extnValue, type));
  const key = createPublicKey({ key: Buffer.from(AsnConvert.serialize(subjectPKInfo)), format: "der", type: "spki" });
  const { modulusLength, namedCurve } = key.asymmetricKeyDetails ?? {};
  return {
    commonNames: field(commonName),
    organizations: field(organization),
    altNames: extension(x509.id_ce_subjectAltName, x509.SubjectAlternativeName).flatMap((names) =>
      Array.from(names, altNameOf),
    ),
    isCA: extension(x509.id_ce_basicConstraints, x509.BasicConstraints).some(({ cA }) => cA),
    key: { type: key.asymmetricKeyType ?? "unknown", bits: modulusLength, curve: namedCurve },
    signature: checkSignature(request, key),
  };
}

function subjectField(type: string, utf8String: string): x509.RelativeDistinguishedName {
  const value = new x509.AttributeValue({ utf8String });
  return new x509.RelativeDistinguishedName([new x509.AttributeTypeAndValue({ type, value })]);
}

function altNamesAttribute(names: x509.GeneralName[]): x509.Attribute {
  const extnValue = new OctetString(AsnConvert.serialize(new x509.SubjectAlternativeName(names)));
  const extensions = new x509.Extensions([new x509.Extension({ extnID: x509.id_ce_subjectAltName, extnValue })]);
  return new x509.Attribute({ type: extensionRequest, values: [AsnConvert.serialize(extensions)] });
}

/** Signs with a new P-256 key, which is thrown away. */
export function encodeRequest(
  subject: { readonly organization: string; readonly commonName: string },
  dnsNames: readonly string[],
  addresses: readonly string[],
): Uint8Array {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const names = [
    ...dnsNames.map((dNSName) => new x509.GeneralName({ dNSName })),
    ...addresses.map((iPAddress) => new x509.GeneralName({ iPAddress })),
  ];
  const certificationRequestInfo = new CertificationRequestInfo({
    subject: new x509.Name([
      subjectField(organization, subject.organization),
      subjectField(commonName, subject.commonName),
    ]),
    subjectPKInfo: AsnConvert.parse(publicKey.export({ format: "der", type: "spki" }), x509.SubjectPublicKeyInfo),
    attributes: new Attributes(names.length > 0 ? [altNamesAttribute(names)] : []),
  });
  const signature = sign("sha256", new Uint8Array(AsnConvert.serialize(certificationRequestInfo)), privateKey);
  const request = new CertificationRequest({
    certificationRequestInfo,
    signatureAlgorithm: new x509.AlgorithmIdentifier({ algorithm: ecdsaWithSha256 }),
    signature: new Uint8Array(signature).buffer,
  });
  return new Uint8Array(AsnConvert.serialize(request));
}
