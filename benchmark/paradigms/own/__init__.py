"""Users' methods and successors, each made into a `Method` of ours."""
