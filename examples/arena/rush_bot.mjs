// Mines, builds a barracks, and attacks with every six soldiers. It plays Human and Orc, and knows
// nothing but docs/arena.md#the-protocol. It needs no package; from Node 22 the flag can be left out.
//
//   warcoach arena match "cmd:node --experimental-websocket examples/arena/rush_bot.mjs" idle --lockstep

const RACES = {
  human: { worker: "hpea", farm: "hhou", barracks: "hbar", soldier: "hfoo" },
  orc: { worker: "opeo", farm: "otrb", barracks: "obar", soldier: "ogru" },
};
let hello, home;

const nearest = (things, to) =>
  things.reduce((a, b) => (Math.hypot(a.x - to.x, a.y - to.y) <= Math.hypot(b.x - to.x, b.y - to.y) ? a : b));

function think(obs) {
  const race = RACES[hello.race];
  const own = (type) => obs.units.filter((unit) => unit.type === type);
  const affords = (code) => obs.res.gold >= hello.types[code].gold && obs.res.lumber >= hello.types[code].lumber;
  home ??= obs.units.find((unit) => hello.types[unit.type].role === "hall");
  const actions = [];

  const workers = own(race.worker);
  for (const worker of workers.filter((unit) => !unit.busy)) {
    const sources = worker.id % 4 ? hello.map.mines : hello.map.trees;
    actions.push({ do: "gather", unit: worker.id, target: nearest(sources, home).id });
  }

  const [used, cap] = obs.res.food;
  const wanted = !own(race.barracks).length ? race.barracks : cap - used < 4 ? race.farm : null;
  const building = obs.units.some((unit) => !unit.finished || unit.order === "build");
  if (wanted && !building && workers.length && affords(wanted)) {
    actions.push({ do: "build_near", unit: workers[0].id, code: wanted, x: home.x, y: home.y });
  }

  for (const { id, finished } of own(race.barracks)) {
    if (finished && affords(race.soldier) && !obs.production.some((work) => work.building === id)) {
      actions.push({ do: "train", unit: id, code: race.soldier });
    }
  }

  const soldiers = own(race.soldier);
  const idle = soldiers.filter((unit) => !unit.busy && unit.target === null);
  if (soldiers.length >= 6 && idle.length) {
    const known = [...obs.visibleEnemies, ...obs.remembered].filter(
      (unit) => unit.owner === 3 - obs.me && hello.types[unit.type].kind === "building",
    );
    const starts = hello.map.starts.map(([x, y]) => ({ x, y }));
    const goal = known.length ? nearest(known, idle[0]) : starts.find((s) => s !== nearest(starts, home));
    actions.push({ do: "attack_move", units: idle.map((unit) => unit.id), x: goal.x, y: goal.y });
  }
  return actions;
}

const socket = new WebSocket(process.env.WARCOACH_ARENA_URL);
socket.onmessage = ({ data }) => {
  const message = JSON.parse(data);
  if (message.t === "hello") hello = message;
  if (message.t === "obs") socket.send(JSON.stringify({ t: "act", tick: message.tick, actions: think(message) }));
  if (message.t === "end") console.log(message.result);
};
