// The built-in screen, light and speaker: a drawing of them, and their controls.

import { hex } from "../common/controls.js";
import { $, fill, keptList, make, say } from "../common/dom.js";
import { settingView } from "../common/settings.js";

const SETTINGS = [
  ["self_screen_set_theme", "theme", "Theme"],
  ["self_screen_set_brightness", "brightness", "Brightness"],
  ["self_audio_speaker_set_volume", "volume", "Volume"],
  ["self_screen_set_rgb", "RGB", "Colour", { RGB: { red: 0, green: 0, blue: 0 } }],
];

function drawScreen({ name, theme, brightness, volume, rgb, not_connected }) {
  const colour = hex(rgb);
  const bar = (_, index) =>
    make(volume > 10 * index ? "i.lit" : "i", { style: `height: ${19 + 9 * index}%` });
  $("stage").ariaLabel =
    `The screen: ${theme} theme, brightness ${brightness}%, volume ${volume}%, colour ${colour}`;
  $("stage").style.cssText = `--light: ${colour}; --glow: ${colour}99`;
  $("face").className = theme;
  $("face").style.filter = `brightness(${brightness && 0.35 + 0.65 * Math.sqrt(brightness / 100)})`;
  $("face-name").textContent = name;
  $("face-text").innerText = `${colour}\nbright ${brightness}\nvolume ${volume}`;
  fill($("bars"), ...Array.from({ length: 10 }, bar));
  say($("unwired"), not_connected.length && `Not connected: ${not_connected.join(", ")}`);
}

export function screenView(act) {
  const showSettings = keptList(
    $("settings"),
    (each) => each,
    ({ tool, ...setting }) => ({
      key: setting.key,
      ...settingView(setting, (...call) => act(tool, ...call)),
    }),
  );
  let settings = [];

  function setTools(tools) {
    const offered = SETTINGS.flatMap(([name, key, label, off]) => {
      const tool = tools.find((each) => each.name === name);
      const schema = tool?.inputSchema.properties?.[key];
      return schema ? { tool, schema, key, label, off } : [];
    });
    settings = showSettings(offered);
  }

  function show(status) {
    $("screen").hidden = !status.theme;
    if (!status.theme) return;
    for (const setting of settings) setting.show(status[setting.key.toLowerCase()]);
    drawScreen(status);
  }

  return { setTools, show };
}
