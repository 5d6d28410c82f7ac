"""A small, clean file of each format."""

GXL = """<?xml version="1.0"?>
<!DOCTYPE gxl SYSTEM "absent.dtd">
<gxl><graph id="g" edgemode="undirected">
<node id="_1"><attr name="x"><String>-.78</String></attr>
  <attr name="symbol"><int>C  </int></attr></node>
<node id="_2"><attr name="x"><Integer> 2.5 </Integer></attr>
  <attr name="symbol"><STRING>O</STRING></attr></node>
<edge from="_1" to="_2"><attr name="valence"><int>2</int> </attr></edge>
</graph></gxl>
"""

GRAPHML = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="w" for="edge" attr.name="weight" attr.type="int"><default>7</default></key>
<key id="f" for="node" attr.name="flag" attr.type="boolean"><default>False</default></key>
<graph edgedefault="undirected">
<edge source="a" target="b"><data key="w"> 1.5 </data></edge>
<node id="a"><data key="f">TRUE</data></node><node id="b"/><node id="c"/>
<edge source="b" target="c"/>
</graph></graphml>
"""

GML = """Creator "graph [ 1e5"
# graph [
graph [
  node [ id 1 label "a" graphics [ x 1.5 ] ]
  node [ id 2 label "Zoé" graphics [ x -2 ] ]
  edge [ source 1 target 2 weight 1e-05 ]
  edge [ source 2 target 1 weight 1.0E-5 ]
]
"""

EDGE_LIST = "# a comment\na b 1.5\n\nb\tC#   -2e3  # another\n% and another\nC#,d,{'weight': 0}\n"

TABLE = """graph,source,target,weight,class
g1,a,b,1.5,cat
g1,b,c,-2.25,cat
g2,10,Zoé,0,dog
"""

# Graphs 2 and 4 have no nodes, and graph 3 has an isolated one.
TUDATASET = {
    "T_A.txt": "1, 2\n2, 1\n3, 4\n4, 3\n",
    "T_graph_indicator.txt": "1\n1\n3\n3\n3\n",
    "T_graph_labels.txt": "+1\n-1\n+1\n-1\n",
    "T_node_labels.txt": "0, 5\n1, 6\n2, 7\n3, 8\n4, 9\n",
    "T_node_attributes.txt": "0.5\n1.5\n2.5\n3.5\n4.5\n",
    "T_edge_labels.txt": "7\n7\n8\n8\n",
    "T_edge_attributes.txt": " .1,2\n .1,2\n .3,4\n .3,4\n",
}
