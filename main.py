from firmware.supervisor import run

run()
