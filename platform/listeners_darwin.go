package platform

func allSockets([]entry) []socket { return lsof("-iTCP", "-sTCP:LISTEN") }
