class_name Entity
extends Node
## Many games have a class of this name. The add-on must load beside it.
