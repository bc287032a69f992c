name: Hunt
description: >
  Spear the beast before it mauls you. Neither has an animation: a small learned model moves both,
  and chooses what the beast does next. docs/guides/research.md says how it was made.
seed: 4
terrain:
  size: [140, 140]
  height: 1.6 * sin(9 * x + 40) * cos(8 * z) + 0.4 * sin(21 * x + 15 * z) + 0.12 * cos(37 * z - 29 * x)
sky: {hour: 15.5, fog: 0.003}

types:
  fighter:
    body: dynamic
    attributes: {health: 6, landed: false}
    relations: {foe: fighter}
    timers: [busy, hop, gone]
  hunter:
    extends: fighter
    category: hunter
    size: [0.6, 1.8, 0.5]
    attributes: {pace: 0, east: 0, south: 0, careful: false}
    motion: {model: hunt.safetensors, separation: 14}
  beast:
    extends: fighter
    category: beast
    size: [0.9, 1.6, 3.7]
    mass: 6
    attributes: {health: 8}
    motion: {model: hunt.safetensors, separation: 14, chooses: [idle, walk, run, attack, roar, dodge]}
  scenery: {body: ghost}

entities:
  hunter: {at: [-4, 5], heading: -35, relations: {foe: beast}}
  beast: {at: [3, -4], heading: 140, relations: {foe: hunter}}
  rock:
    places: [[-9, -4], [10, 3], [6, -14], [-15, 9], [17, -8], [-5, -19]]
    size: [2 + index % 3 * 0.5, 1.2 + index % 2 * 0.5, 1.9]
    heading: 50 * index
  pines:
    type: scenery
    category: pine
    count: 80
    at: [(21 + index % 9 * 3.3) * sin(47 * index), (21 + index % 9 * 3.3) * cos(47 * index)]
    size: [4.2, 7.5 + index % 4, 4.2]
    heading: random(360)
  bushes:
    type: scenery
    category: bush
    count: 22
    at: [(9 + index % 6 * 2.3) * sin(83 * index + 20), (9 + index % 6 * 2.3) * cos(83 * index + 20)]
    size: [1.4, 0.9, 1.4]
    heading: random(360)

events: [hurt]

actions:
  thrust:
    by: hunter
    requires: busy == 0
    do: ['perform("attack", 0.8)', busy = 0.85]
  dodge:
    by: hunter
    requires: busy == 0
    do: ['perform("dodge", 0.6)', busy = 0.65, hop = 0.35]

rules:
  # The keys script the hunter's root and its action. The model finds a pose to match.
  steer:
    for: hunter
    let:
      goes: (east != 0 or south != 0) and busy == 0
      aim: bearing((x + east, z + south)) if goes else bearing(foe) * (action == "attack" or hop > 0)
    do: |
      pace += clamp((-5 if hop > 0 else (1.6 if careful else 4.6) * goes) - pace, -22 * dt, 16 * dt)
      turn(clamp(8 * aim, -300, 300))
      forward(pace)
      if busy == 0:
        perform("idle" if not goes else "walk" if careful else "run")
      east = 0
      south = 0
      careful = false
  # The beast's actions and its speed are the model's own. This only keeps its mind on the hunter.
  glare:
    for: beast
    when: action in ("walk", "run", "attack") and abs(bearing(foe)) > 20
    do: turn(clamp(3 * bearing(foe), -130, 130))
  strike:
    for: fighter
    let:
      peak: action == "attack" and abs(action_time - (0.42 if is_a(self, hunter) else 0.55)) < 0.08
    do: |
      if peak and not landed and distance(foe) < 3.1 and abs(bearing(foe)) < 45 and foe.hop == 0:
        landed = true
        emit(hurt, foe)
      if action != "attack":
        landed = false
  hurt:
    on: hurt
    for: fighter
    when: health > 0
    do: |
      health -= 1
      if health <= 0:
        perform("die", 60)
        busy = 60
        gone = 2
      elif action != "attack":
        perform("flinch", 0.5)
        busy = 0.55
  # A rule can override the model at any tick.
  revenge:
    on: busy
    for: beast
    when: health > 0
    do: |
      if chance(0.7):
        perform("attack", 1)
      else:
        perform("dodge", 0.6)
  rest: {for: beast, when: health <= 0, do: "move(0, 0)"}
  ending:
    on: gone
    for: fighter
    do: |
      if is_a(self, beast):
        win("The beast is down")
      else:
        lose("The beast has won")

cameras:
  behind:
    follow: hunter
    at: [0.4 * (beast.x - x), 4.6 + 0.2 * distance(beast), 0.4 * (beast.z - z) + 7 + 0.55 * distance(beast)]
    look_at: [0.4 * (beast.x - x), 1, 0.4 * (beast.z - z)]
    fov: 42
    lag: 0.35

players:
  hunter:
    keys: {w: south -= 1, s: south += 1, a: east -= 1, d: east += 1, shift: careful = true}
    taps: {space: thrust, e: dodge}
    autoplay:
      w: distance(beast) > 2.7 and z - beast.z > 0.4 * distance(beast)
      s: distance(beast) > 2.7 and beast.z - z > 0.4 * distance(beast)
      a: distance(beast) > 2.7 and x - beast.x > 0.4 * distance(beast)
      d: distance(beast) > 2.7 and beast.x - x > 0.4 * distance(beast)
      shift: time < 3 or distance(beast) < 4
      space: distance(beast) < 2.9 and beast.action != "attack" and beast.health > 0 and tick % 50 == 0
      e: distance(beast) < 3.4 and beast.action == "attack" and beast.action_time > 0.25 and tick % 2 == 0
    score: health - beast.health

hud:
  - {text: Hunter, bar: health, max: 6, color: skyblue}
  - {text: Beast, bar: beast.health, max: 8, color: salmon, at: top right}
  - {text: "W A S D run, Shift walks, Space thrusts, E dodges", at: bottom left, when: time < 6}
