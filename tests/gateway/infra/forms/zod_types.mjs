// Prints what the zod named in the first argument makes of each stock type: its JSON Schema, and
// whether it takes each of a few values. Types that this version lacks are left out.

const z = await import(process.argv[2]);

const UUID = "f47ac10b-58cc-4372-a567-0e02b2c3d479";
const TYPES = {
  email: [() => z.email(), "ada@example.org", ".ada@example.org", "a..da@example.org"],
  optionalEmail: [() => z.email().nullable(), "ada@example.org", "ada"],
  url: [() => z.url(), "https://example.org/a?b=1", "example"],
  hostname: [() => z.hostname(), "db-1.example.org", "-db.example.org", "a.".repeat(130) + "org"],
  uuid: [() => z.uuid(), UUID, "f47ac10b"],
  guid: [() => z.guid(), UUID, "f47ac10b"],
  emoji: [() => z.emoji(), "👍", "yes"],
  nanoid: [() => z.nanoid(), "V1StGXR8_Z5jdHi6B-myT", "short"],
  cuid2: [() => z.cuid2(), "tz4a98xxat96iws9zmbrgj3a", "Not one"],
  ulid: [() => z.ulid(), "01ARZ3NDEKTSV4RRFFQ69G5FAV", "01ARZ"],
  ipv4: [() => z.ipv4(), "192.0.2.1", "192.0.2.256"],
  ipv6: [() => z.ipv6(), "2001:db8::1", "2001:db8"],
  cidrv4: [() => z.cidrv4(), "192.0.2.0/24", "192.0.2.0/33"],
  cidrv6: [() => z.cidrv6(), "2001:db8::/32", "2001:db8::"],
  mac: [() => z.mac(), "00:1A:2B:3C:4D:5E", "00:1A"],
  base64: [() => z.base64(), "aGk=", "a"],
  e164: [() => z.e164(), "+14155550100", "555"],
  iban: [() => z.iban(), "DE89370400440532013000", "DE00370400440532013000"],
  date: [() => z.iso.date(), "2028-02-29", "2027-02-29"],
  time: [() => z.iso.time(), "09:30", "09:30:15", "25:00"],
  datetime: [() => z.iso.datetime(), "2027-04-03T09:30:00Z", "2027-04-03"],
  duration: [() => z.iso.duration(), "P1Y2DT3H4.5S", "P2W", "P", "P1W2D", "P1DT"],
  lowercase: [() => z.string().lowercase(), "ada", "Ada"],
  bounded: [() => z.string().startsWith("v").endsWith(".0"), "v2.0", "v2.1"],
  int: [() => z.int(), 7, 7.5],
  uint32: [() => z.uint32(), 7, -7],
  float32: [() => z.float32(), 0.5, 1e39],
  cents: [() => z.number().positive().multipleOf(0.01), 19.99, 19.995, 0],
};

const properties = {};
const verdicts = [];
for (const [name, [make, ...values]] of Object.entries(TYPES)) {
  try {
    properties[name] = make().optional();
  } catch (error) {
    if (!/is not a function/.test(error.message)) throw error;
    continue;
  }
  // Some versions take IPv6 addresses that their own pattern does not.
  const pattern = new RegExp(z.toJSONSchema(make()).pattern ?? "", name === "emoji" ? "u" : "");
  for (const value of values) {
    verdicts.push([name, value, make().safeParse(value).success && pattern.test(value)]);
  }
}
console.log(JSON.stringify({ schema: z.toJSONSchema(z.object(properties)), verdicts }));
