name: Duel
description: >
  Two fighters, one keyboard, sixty seconds. Blows fill the meter, and a full meter buys the
  special move. The computer plays blue, by one of four strategies, until someone touches its keys.
seed: 3
terrain: {size: [90, 90]}
sky: {hour: 14}
timers: {clock: 60}
events:
  struck: {damage: 0}

types:
  fighter:
    size: [0.7, 1.8, 0.5]
    body: dynamic
    mass: 80
    attributes:
      {team: red, health: 100, meter: 0, guard: 0, alive: true, strafing: true, style: 0, strategy: "", luck: 0}
    timers: [guard, stun, swing]
    relations: {rival: fighter, fire: fireball}
    parts:
      body: {size: [width, height, depth if alive else 1.8], at: [0, 0, 0]}
      fist: {size: [0.25, 0.25, 0.6], at: [0, 1.2, -0.7], category: ball, when: swing > 0.25}
      shield: {size: [0.8, 1, 0.16], at: [0, 0.7, -0.45], category: ball, color: aqua, when: guard > 0}
  fireball:
    category: ball
    size: [0.6, 0.6, 0.6]
    color: orange
    body: ghost
    attributes: {visible: false}
    relations: {owner: fighter}
  wall: {}

entities:
  red: {type: fighter, at: [-2, 0], heading: -90, color: "#c8382e", relations: {rival: blue, fire: red_fire}}
  blue: {type: fighter, at: [2, 0], heading: 90, color: "#3565c8", attributes: {team: blue}, relations: {rival: red, fire: blue_fire}}
  red_fire: {type: fireball, at: [0, -2, 0], relations: {owner: red}}
  blue_fire: {type: fireball, at: [0, -2, 0], relations: {owner: blue}}
  ring: {category: sand, size: [8, 0.03, 8], body: ghost}
  ends: {type: wall, places: [[-4, 0], [4, 0]], size: [0.5, 2.2, 5]}
  back: {type: wall, at: [0, -2.75], size: [8.5, 1.2, 0.5]}
  house: {places: [[-6, -22], [5, -24]], size: [7, 6, 6], heading: 180}
  tree: {count: 6, at: [-15 + 6 * index, -30 - index % 2 * 4], size: [5, 7 + index % 3, 5], heading: 70 * index}

actions:
  step:
    by: fighter
    params: {speed: 0}
    requires: [stun == 0, guard == 0, speed * (rival.x - x) < 0 or abs(rival.x - x) > 1.15]
    do: move(speed, 0)
  block:
    by: fighter
    requires: {stun == 0: still reeling}
    do: guard = 0.15
  punch:
    by: fighter
    requires:
      swing == 0:
      stun == 0: still reeling
      guard == 0: blocking
    do: |
      swing = 0.5
      if abs(rival.x - x) < 1.45:
        meter = min(meter + 10, 100)
        emit(struck, rival, self, damage=5)
  special:
    by: fighter
    requires:
      meter >= 100: "the meter is at {meter} of 100"
      stun == 0: still reeling
    do: |
      meter = 0
      fire.visible = true
      fire.x = x
      fire.y = 0.9
      fire.vx = 6 * sign(rival.x - x)

rules:
  # Blue's strategies roll no dice, so that a model can learn them from their words.
  choose a strategy:
    on: start
    do: |
      blue.style = randint(1, 4)
      red.luck = random()
      if blue.style == 1:
        blue.strategy = "stands its ground and waits"
      elif blue.style == 2:
        blue.strategy = "guards after each punch unless it leads"
      elif blue.style == 3:
        blue.strategy = "darts in for one blow and backs away"
      else:
        blue.strategy = "rushes in and punches without rest"
  square up: {for: fighter, when: alive, do: [face(rival), z = 0]}
  reel: {for: fighter, when: stun > 0, do: "move(5 * sign(x - rival.x), 0)"}
  burn:
    on: collide
    for: fireball
    with: [fighter, wall]
    when: visible and other != owner
    do: |
      emit(struck, other, owner, damage=20)
      visible = false
      x = 0
      y = -2
      vx = 0
  take the blow:
    on: struck
    for: fighter
    do: |
      if guard > 0:
        health = max(health - damage / 5, 0)
        meter = min(meter + 5, 100)
      else:
        health = max(health - damage, 0)
        stun = 0.15 + damage / 100
  knockout:
    for: fighter
    when: health == 0
    do: |
      alive = false
      height = 0.35
  count out:
    when: not (red.alive and blue.alive)
    do: |
      if red.alive:
        win("red wins by knockout")
      else:
        lose("{'blue wins by' if blue.alive else 'A double'} knockout")
  bell:
    on: clock
    do: |
      if red.health > blue.health:
        win("red wins on points")
      else:
        lose("{'A draw' if red.health == blue.health else 'blue wins on points'}")

cameras:
  ringside: {at: [0, 2.2, 8.5], look_at: [0, 1.4, 0], fov: 28}

players:
  red:
    keys: {a: step(-3), d: step(3), s: block()}
    taps: {w: jump(5), f: punch(), g: special()}
    autoplay:  # A whim, from 0 to 1, lasts a third of a second.
      d: floor(3 * time + 9) ** 2 * luck % 1 < 0.6
      a: 0.55 < floor(3 * time + 9) ** 2 * luck % 1 < 0.75
      s: floor(3 * time + 9) ** 3 * luck % 1 < 0.1
      w: chance(0.15 * dt)
      f: chance((8 if distance(rival) < 1.45 and swing + stun + guard == 0 else 0.8) * dt)
      g: chance((2 if meter >= 100 else 0.04) * dt)
    score: health - rival.health
  blue:
    keys: {left: step(-3), right: step(3), down: block()}
    taps: {up: jump(5), k: punch(), l: special()}
    autoplay:
      left: x - rival.x > (2.55 if style == 1 else 1.25) and not (style == 3 and swing > 0)
      right: style == 3 and swing > 0
      down: style == 2 and swing > 0.25 and health <= rival.health
      k: x - rival.x < 1.25 and swing + stun + guard == 0
      l: meter >= 100 and stun == 0
    score: health - rival.health

hud:
  - {text: Red, bar: red.health, color: salmon}
  - {bar: red.meter, color: gold}
  - {text: "{ceil(clock)}", at: top}
  - {text: Blue, bar: blue.health, at: top right, color: lightskyblue}
  - {bar: blue.meter, at: top right, color: gold}
  - {text: "A D move, S blocks, F punches, G special", at: bottom left, when: time < 5}
  - {text: "Arrows, K punches, L special", at: bottom right, when: time < 5}
