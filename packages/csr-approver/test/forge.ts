import { generateKeyPairSync, type KeyPairKeyObjectResult, sign } from "node:crypto";
import { Attributes, CertificationRequest, CertificationRequestInfo } from "@peculiar/asn1-csr";
import { AsnConvert, OctetString } from "@peculiar/asn1-schema";
import * as x509 from "@peculiar/asn1-x509";
import { toPem } from "../src/pem.ts";

interface Forgery {
  commonNames?: string[];
  organizations?: string[];
  /** One extension request for each entry. */
  extensions?: x509.Extension[][];
  keys?: KeyPairKeyObjectResult;
  signer?: KeyPairKeyObjectResult;
  algorithm?: [oid: string, digest: string | null];
}

export const p256 = () => generateKeyPairSync("ec", { namedCurve: "P-256" });

const extension = (extnID: string, value: object) =>
  new x509.Extension({ extnID, extnValue: new OctetString(AsnConvert.serialize(value)) });

export const altNames = (...names: Partial<x509.GeneralName>[]) =>
  extension(x509.id_ce_subjectAltName, new x509.SubjectAlternativeName(names.map((n) => new x509.GeneralName(n))));

export const authority = extension(x509.id_ce_basicConstraints, new x509.BasicConstraints({ cA: true }));

/** Requests that no kubelet would make. By default, a good serving request of web-1. */
export function forge({
  commonNames = ["system:node:web-1"],
  organizations = ["system:nodes"],
  extensions = [[altNames({ dNSName: "web-1" })]],
  keys = p256(),
  signer = keys,
  algorithm: [algorithm, digest] = ["1.2.840.10045.4.3.2", "sha256"],
}: Forgery = {}): string {
  const fields = [...organizations.map((text) => ["2.5.4.10", text]), ...commonNames.map((text) => ["2.5.4.3", text])];
  const info = new CertificationRequestInfo({
    subject: new x509.Name(
      fields.map(([type, utf8String]) => {
        const field = new x509.AttributeTypeAndValue({ type, value: new x509.AttributeValue({ utf8String }) });
        return new x509.RelativeDistinguishedName([field]);
      }),
    ),
    subjectPKInfo: AsnConvert.parse(keys.publicKey.export({ format: "der", type: "spki" }), x509.SubjectPublicKeyInfo),
    attributes: new Attributes(
      extensions.map((list) => {
        const values = [AsnConvert.serialize(new x509.Extensions(list))];
        return new x509.Attribute({ type: "1.2.840.113549.1.9.14", values });
      }),
    ),
  });
  const signature = new Uint8Array(sign(digest, Buffer.from(AsnConvert.serialize(info)), signer.privateKey)).buffer;
  const signatureAlgorithm = new x509.AlgorithmIdentifier({ algorithm });
  const request = new CertificationRequest({ certificationRequestInfo: info, signatureAlgorithm, signature });
  return toPem(new Uint8Array(AsnConvert.serialize(request)));
}
