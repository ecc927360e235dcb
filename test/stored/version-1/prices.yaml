# Every entry is an estimate. Save this, edit it, and give it to a scenario as prices: { file: NAME }.
# A unit costs dollars, plus dollarsPer100Gbps for each 100 Gb/s of its rate; watts likewise.
# Switches are priced by the port, and an accelerator with its share of the server. Entries may be left out.

# Estimate: a 51.2 Tb/s merchant switch at about $35,000 and 900 W, without optics.
ethernetPort: { dollars: 30, dollarsPer100Gbps: 60, watts: 1, wattsPer100Gbps: 1.5 }
# Estimate: a switch sold by one vendor with its NICs: half as much again for bandwidth.
vendorPort: { dollars: 30, dollarsPer100Gbps: 90, watts: 1, wattsPer100Gbps: 1.5 }
# Estimate: a switch of 64 ports of 400 Gb/s at about $30,000 and 700 W.
infinibandPort: { dollars: 30, dollarsPer100Gbps: 110, watts: 1, wattsPer100Gbps: 2.5 }
# Estimate: chips with HBM and schedulers: about twice a merchant switch.
deepBufferPort: { dollars: 30, dollarsPer100Gbps: 130, watts: 1, wattsPer100Gbps: 3.5 }
# Estimate: a router on the accelerator's own die: only area and SerDes.
onChipPort: { dollars: 5, dollarsPer100Gbps: 10, watts: 0, wattsPer100Gbps: 0.7 }
# Estimate: a switch chip on a board or tray: half a boxed Ethernet switch.
scaleUpPort: { dollars: 10, dollarsPer100Gbps: 30, watts: 0, wattsPer100Gbps: 1.2 }
# Estimate: an optical circuit switch of 136 ports at about $55,000 and 110 W.
circuitPort: { dollars: 400, dollarsPer100Gbps: 0, watts: 0.8, wattsPer100Gbps: 0 }
# Estimate: a 400 Gb/s RDMA card at about $1,300 and 25 W.
rdmaNic: { dollars: 300, dollarsPer100Gbps: 250, watts: 9, wattsPer100Gbps: 4 }
# Estimate: a 400 Gb/s card with processors of its own at about $1,900 and 50 W.
programmableNic: { dollars: 500, dollarsPer100Gbps: 350, watts: 20, wattsPer100Gbps: 8 }
# Estimate: an interface on the accelerator's own die: only area and SerDes.
onChipNic: { dollars: 0, dollarsPer100Gbps: 10, watts: 0, wattsPer100Gbps: 0.7 }
# Estimate: layers and connectors of a board that is there anyway.
boardTrace: { dollars: 2, dollarsPer100Gbps: 1, watts: 0, wattsPer100Gbps: 0 }
# Estimate: a 400 Gb/s direct-attach cable at about $120.
passiveCopper: { dollars: 40, dollarsPer100Gbps: 20, watts: 0, wattsPer100Gbps: 0 }
# Estimate: a 400 Gb/s cable with retimers in both plugs at about $400 and 9 W.
activeCopper: { dollars: 80, dollarsPer100Gbps: 80, watts: 1, wattsPer100Gbps: 2 }
# Estimate: tens of metres with connectors; a route between sites is not priced.
fibre: { dollars: 60, dollarsPer100Gbps: 0, watts: 0, wattsPer100Gbps: 0 }
# Estimate: made in small volumes: ten times plain fibre.
hollowFibre: { dollars: 600, dollarsPer100Gbps: 0, watts: 0, wattsPer100Gbps: 0 }
# Estimate: a 400 Gb/s module for up to 2 km at about $500 and 9 W.
transceiver: { dollars: 60, dollarsPer100Gbps: 110, watts: 1, wattsPer100Gbps: 2 }
# Estimate: a 400 Gb/s coherent module at about $4,000 and 20 W.
longTransceiver: { dollars: 1000, dollarsPer100Gbps: 750, watts: 4, wattsPer100Gbps: 4 }
# Estimate: an eighth of a server of about $140,000 and 6.5 kW, as recalled, less the network.
a100: { dollars: 16000, watts: 750 }
# Estimate: an eighth of a server of about $260,000 and 10 kW, as recalled, less the network.
h100: { dollars: 30000, watts: 1200 }
# Estimate: the server of an H100, as recalled, less the network.
h800: { dollars: 30000, watts: 1200 }
# Estimate: an eighth of a server of about $290,000 and 10 kW, as recalled, less the network.
h200: { dollars: 34000, watts: 1200 }
# Estimate: an eighth of a server of about $400,000 and 14 kW, as recalled, less the network.
b200: { dollars: 46000, watts: 1650 }
# Estimate: an eighth of a server of about $480,000 and 15 kW, as recalled, less the network.
b300: { dollars: 55000, watts: 1750 }
# Estimate: a 72nd of a rack of about $3,300,000 and 125 kW, as recalled, less the network.
gb200: { dollars: 40000, watts: 1600 }
# Estimate: a 72nd of a rack of about $3,900,000 and 140 kW, as recalled, less the network.
gb300: { dollars: 48000, watts: 1800 }
# Estimate: an eighth of a server of about $190,000 and 10 kW, as recalled, less the network.
mi300x: { dollars: 22000, watts: 1250 }
# Estimate: an eighth of a server of about $220,000 and 12 kW, as recalled, less the network.
mi325x: { dollars: 26000, watts: 1500 }
# Estimate: an eighth of a server of about $270,000 and 12 kW, as recalled, less the network.
mi350x: { dollars: 32000, watts: 1500 }
# Estimate: an eighth of a server of about $300,000 and 15 kW, as recalled, less the network.
mi355x: { dollars: 36000, watts: 1900 }
# Estimate: an eighth of a server of about $165,000 and 11 kW, as recalled, less the network.
gaudi3: { dollars: 19000, watts: 1350 }
# Estimate: the scenario names no accelerator with a price, so as an H100.
otherAccelerator: { dollars: 30000, watts: 1200 }
# Estimate: the largest switch chip on sale; a larger switch is a chassis, with a tree of chips inside.
largestChipTbps: 102.4
